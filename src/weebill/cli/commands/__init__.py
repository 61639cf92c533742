"""The commands. `root.py` imports each when it is used."""
