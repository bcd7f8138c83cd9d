"""The text of one kind of file, a module each. They are slow to import."""
