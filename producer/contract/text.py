"""Text that SQLite, JSON and the tokenizers can all hold: no NUL and no lone surrogate."""

REPLACEMENT = "\ufffd"


def is_clean(text: str) -> bool:
    if "\0" in text:
        return False
    if text.isascii():
        return True
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def clean(text: str) -> str:
    """Replace what cannot be stored by U+FFFD. Two surrogates that form a character become that character."""
    if is_clean(text):
        return text if type(text) is str else str.__str__(text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", REPLACEMENT)


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
