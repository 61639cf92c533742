"""The plots of dialogues. Each plays one topic in a scene, or raises `Unfit`."""
