"""A session as JSON, and in a store."""
