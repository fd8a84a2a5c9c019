"""Guests' rights over their data. It sits above every feature that stores any."""
