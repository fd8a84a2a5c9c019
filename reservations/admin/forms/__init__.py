"""Fields and helpers that the forms of several features share."""
