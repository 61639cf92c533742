"""How a trial is judged."""
