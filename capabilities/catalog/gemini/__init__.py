"""Gemini's own capabilities."""
