"""What is kept of a run, its file, and the figures that it adds up to."""
