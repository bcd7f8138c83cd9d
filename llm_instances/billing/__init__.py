"""The vendors' own usage and cost reports, beside the ledger."""
