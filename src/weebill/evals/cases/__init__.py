"""What to ask: cases and suites, written in Python or read from files."""
