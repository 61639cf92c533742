"""Runs every case on every agent and model."""
