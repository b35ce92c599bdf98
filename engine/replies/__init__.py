"""Reads answers, confidences, intervals and refusals from replies. When unsure, it gives none."""
