"""Reviewers read and search the conversations that agents and gateway keys open to them."""
