"""Fetches and installs models and llama.cpp's builds, with consent."""
