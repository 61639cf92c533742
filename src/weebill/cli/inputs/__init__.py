"""What the commands read: arguments, files and standard input."""
