"""Widgets that several steps and screens share."""
