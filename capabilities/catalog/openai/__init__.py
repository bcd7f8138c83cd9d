"""OpenAI's tools and request options."""
