"""How long the engine makes people wait, each figure beside its baseline and its limit."""
