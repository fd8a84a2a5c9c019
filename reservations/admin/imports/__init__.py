"""Pages that import bookings from a file."""
