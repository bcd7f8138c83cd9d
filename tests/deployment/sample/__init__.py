"""An app whose job the real processes run."""
