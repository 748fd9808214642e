"""Figures and offline HTML pages, from plain frames and arrays."""
