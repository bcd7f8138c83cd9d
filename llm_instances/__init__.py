"""Model connections: their gates, vendors, wires and ledger."""
