"""CHAIR, POPE and AMBER: finding invented objects, and scoring them as the official code does."""
