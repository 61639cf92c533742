"""One application to teach a model, and tasks in it that the teaching never sees."""
