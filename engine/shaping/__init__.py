"""Shapes a study after the fact: its runs, removed answers and display names."""
