"""Carries a stored request out: its steps, their ledger, waiting for stock, and dead letters."""
