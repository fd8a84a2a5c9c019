"""Staff accounts and access: roles, sign-in lockout, two-step sign-in and API keys."""
