"""Reports: occupancy, revenue, taxes, payments and demand turned away."""
