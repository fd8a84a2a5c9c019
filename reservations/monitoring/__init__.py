"""Monitoring: the audit of the database's invariants, and figures on the system's health."""
