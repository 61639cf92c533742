"""The model files on this device."""
