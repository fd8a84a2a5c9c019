"""Hotel set-up: changes to rooms, menus, parking and prices, from the admin, the calendar or a hotel file."""
