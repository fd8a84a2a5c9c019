"""The TOML file that describes a hotel: reading it, and bringing the database in line with it."""
