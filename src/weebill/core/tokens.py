"""The size of text in tokens, where no tokenizer can be asked."""

BYTES_PER_TOKEN = 3  # on the safe side for English and for JSON


def byte_size(text: str) -> int:
    """In UTF-8. Half of a character, which a tool can return, counts as one byte."""
    return len(text.encode(errors="replace"))
