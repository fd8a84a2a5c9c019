"""The views of the guests' pages."""
