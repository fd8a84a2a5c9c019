"""The pages on which an owner sets a hotel up. Every change goes through `reservations.setup`."""
