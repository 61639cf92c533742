"""Finds the calling style and profile that suit a model."""
