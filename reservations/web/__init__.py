"""The guests' pages: searching, booking, and the private page of each booking."""
