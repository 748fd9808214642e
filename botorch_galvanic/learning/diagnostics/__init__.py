"""Checks of a fitted surrogate: its held-out error, and what it depends on."""
