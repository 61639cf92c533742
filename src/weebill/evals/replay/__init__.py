"""A real model's replies, recorded once and replayed in tests."""
