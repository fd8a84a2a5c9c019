"""Export of bookings as spreadsheet rows that an import can read back."""
