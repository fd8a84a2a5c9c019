"""The tape chart, and taking rooms and spaces out of order."""
