"""Local PostgreSQL and Temporal, and the supervisor that keeps them and the product running."""
