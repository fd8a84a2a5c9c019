"""Brings bookings over from a file."""
