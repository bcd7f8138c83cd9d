"""REST for agents, HTTP tools, conversations and files."""
