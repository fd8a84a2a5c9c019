"""The hotel's management commands, and what they share."""
