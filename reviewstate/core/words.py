"""Words that the search index would miss in the text as it stands."""

import re

_UNSPACED = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # Chinese, Japanese
    (0xAC00, 0xD7FF),  # Korean, whose particles join the word before them
    (0xF900, 0xFAFF),
    (0xFF66, 0xFFDC),
    (0x1F000, 0x3FFFF),  # emoji, which SQLite takes for letters, and rarer Chinese
)
# SQLite drops only Latin accents. These too are left out in capitals, or in everyday writing.
_ACCENTS = dict(zip("άέήίόύώϊϋΐΰΆΈΉΊΌΎΏΪΫёЁ", "αεηιουωιυιυΑΕΗΙΟΥΩΙΥеЕ", strict=True))


def unaccented(text: str) -> str:
    for accented, plain in _ACCENTS.items():  # many times faster than `translate`
        text = text.replace(accented, plain)
    return text


def is_unspaced(character: str) -> bool:
    code = ord(character)
    return code >= _UNSPACED[0][0] and any(low <= code <= high for low, high in _UNSPACED)


def embedded_words(text: str) -> str | None:
    """Those after a colour code or inside an unspaced script, and plain spellings of others."""
    words = re.findall(r"\x1b\[[\d;]{0,40}m([^\s\x1b]++)", text) if "\x1b" in text else []
    if not text.isascii():
        gaps = {ord(character): " " for character in set(text) if is_unspaced(character)}
        for run in text.split() if gaps or _plain(text) != text else ():
            if (parted := run.translate(gaps)) != run:
                words += parted.split()
            if (plain := _plain(run)) != run:
                words.append(plain)
    return " ".join(words) or None


def _plain(text: str) -> str:
    import unicodedata

    return unaccented(unicodedata.normalize("NFC", text))
