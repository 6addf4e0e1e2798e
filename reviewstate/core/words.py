"""Scripts that are written without spaces, which the search index cannot split into words."""

_UNSPACED = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # Chinese, Japanese
    (0xAC00, 0xD7FF),  # Korean, whose particles join the word before them
    (0xF900, 0xFAFF),
    (0xFF66, 0xFFDC),
    (0x1F000, 0x3FFFF),  # emoji, which SQLite takes for letters, and rarer Chinese
)


def is_unspaced(character: str) -> bool:
    code = ord(character)
    return code >= _UNSPACED[0][0] and any(low <= code <= high for low, high in _UNSPACED)


def embedded_words(text: str) -> str | None:
    """The words that stand inside such text, set apart so that the index has them too."""
    if text.isascii():
        return None
    gaps = {ord(character): " " for character in set(text) if is_unspaced(character)}
    parted = (
        (found for run in text.split() if (found := run.translate(gaps)) != run) if gaps else ()
    )
    return " ".join(word for run in parted for word in run.split()) or None
