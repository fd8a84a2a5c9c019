"""Pricing: rates, taxes, cancellation fees, selling restrictions and quotes."""
