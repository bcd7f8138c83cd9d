"""All instances by all functions, on one page."""
