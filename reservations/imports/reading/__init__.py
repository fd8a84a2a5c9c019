"""From a file of bookings to what should be booked. Nothing here stores anything."""
