"""Results as people read them, alone or compared."""
