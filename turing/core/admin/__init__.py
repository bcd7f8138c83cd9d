"""The admin's base classes, and its pages for users, groups and tokens."""
