"""Claude's native tools and request options."""
