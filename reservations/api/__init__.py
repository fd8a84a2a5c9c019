"""The JSON API, built on Django Ninja."""
