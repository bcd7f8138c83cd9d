"""The ledger: one row for each model call, and what it cost."""
