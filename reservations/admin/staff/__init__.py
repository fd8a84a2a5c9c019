"""Pages for staff accounts, signing in and API keys."""
