"""A booking's bill: charges, payments, the balance and receipts."""
