"""Commands for hotels, bookings, staff and API keys."""
