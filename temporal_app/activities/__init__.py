"""Activities: each is one call of a service. Histories hold their names, so a name never changes."""
