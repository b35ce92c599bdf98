"""Grades answers by rule, and keeps the grades of people."""
