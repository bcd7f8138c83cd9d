"""Configuration as a file. Only commands import this package, so no server loads PyYAML."""
