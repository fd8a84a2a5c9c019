"""How the features use PostgreSQL: locks, snapshots and compiled reads."""
