"""Names as a disk that ignores letter case and the form of accents compares them."""


def folded(path: str) -> str:
    """Return the form that all spellings of one name share."""
    if path.isascii():
        return path.lower()
    import unicodedata

    return unicodedata.normalize("NFD", path).casefold()
