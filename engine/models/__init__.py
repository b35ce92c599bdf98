"""Hosted and local models behind one interface."""
