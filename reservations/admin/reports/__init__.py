"""The reports page, with its charts and downloads."""
