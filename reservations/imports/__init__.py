"""Import of bookings from another system's CSV or Excel file: reading, previewing and booking them."""
