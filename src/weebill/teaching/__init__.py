"""Teaching a small model to use tools: the training data, and the training."""
