"""Room assignment: choosing the room or space of each stay, and moving others to make it fit."""
