"""The llama.cpp server: choosing, starting, sharing and ending it."""
