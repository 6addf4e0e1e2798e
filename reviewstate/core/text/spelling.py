"""Names as a disk that ignores letter case and the form of accents compares them."""

import unicodedata


def folded(path: str) -> str:
    """Return the form that all spellings of one name share."""
    return unicodedata.normalize("NFD", path).casefold()
