"""Run a revision on an agent's recent real turns, and compare it with what they got."""
