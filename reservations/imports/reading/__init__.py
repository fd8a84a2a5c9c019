"""Parsing of a file into the bookings that it describes. Nothing here stores anything."""
