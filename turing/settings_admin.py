"""The admin's theme and navigation."""

UNFOLD = {"SITE_TITLE": "Turing", "SITE_HEADER": "Turing"}
