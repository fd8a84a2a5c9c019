"""Guests: validating their details, searching for them, and finding one guest's bookings."""
