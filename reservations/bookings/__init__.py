"""Requests to book, amend and cancel, and a booking's own rows and history."""
