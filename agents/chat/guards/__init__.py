"""What holds for every kind of tool, one guard a module."""
