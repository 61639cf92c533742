"""Training a LoRA adapter. Only this package imports PyTorch, and only `network` and `trainer`."""
