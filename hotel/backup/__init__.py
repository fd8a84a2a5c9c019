"""Backup and restore. One file holds a whole install: its rows, its uploads and its secret."""
