"""Commands that run, check, back up and restore an install."""
