"""Turing: run LLM instances and agents, and always know what fired."""
