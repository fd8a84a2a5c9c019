"""The Django project: settings, addresses, logs, and the commands that run and back up an install."""
