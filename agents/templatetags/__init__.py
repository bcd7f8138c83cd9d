"""What the templates of the authors' pages need beyond Django's own tags."""
