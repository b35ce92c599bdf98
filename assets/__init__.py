"""Data that ships with askance: the demo set, prompts and example studies."""
