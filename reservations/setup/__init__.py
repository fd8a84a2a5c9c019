"""Changes to what a hotel sells and at what price, for the admin, the calendar and the hotel file."""
