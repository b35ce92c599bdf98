"""Turns what the user points at into items."""
