"""What `run`, `chat` and `demo` share: running, logging and saving each message."""
