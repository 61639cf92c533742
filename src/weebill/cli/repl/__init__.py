"""The interactive loop of `weebill chat`."""
