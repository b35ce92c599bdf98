"""Reads, corrupts and encodes images."""
