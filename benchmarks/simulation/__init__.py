"""Checks every interval and p-value of a report on simulated studies whose truth is known."""
