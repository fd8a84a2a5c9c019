"""Pages that list, show, make, change and cancel bookings."""
