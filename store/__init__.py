"""Record types, the schema, its migrations and all SQL."""
