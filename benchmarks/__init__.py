"""Accuracy and speed, measured beside the stock libraries."""
