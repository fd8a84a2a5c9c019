"""A booking's bill: charges, deposits and other payments, refunds, the balance and receipts."""
