"""Knowledge bases: documents, their passages, and search over them."""
