"""The batched engine: stock transformers layers over a key-value cache that sequences share."""
