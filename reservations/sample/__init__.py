"""The sample inn: its hotel file and made-up bookings."""
