"""The chat loop, and all that keeps a conversation in order around it."""
