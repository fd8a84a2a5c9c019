"""The event log. Features write to it, and whatever follows from a change reads it."""
