"""What Responses has beyond one stateless call: stored history, compaction and a WebSocket."""
