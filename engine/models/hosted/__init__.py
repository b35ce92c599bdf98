"""Models behind an API, on their vendors' own SDKs."""
