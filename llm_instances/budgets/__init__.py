"""Budgets and rate limits: each call reserves its worst case, then settles to what it cost."""
