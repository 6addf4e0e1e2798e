"""Words that the search index would miss in a record's text as it stands."""

import re
from typing import Any

from reviewstate.model.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.util.jsontext import as_object

_UNSPACED = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # Chinese, Japanese
    (0xAC00, 0xD7FF),  # Korean, whose particles join the word before them
    (0xF900, 0xFAFF),
    (0xFF66, 0xFFDC),
    (0x1F000, 0x3FFFF),  # emoji, which SQLite takes for letters, and rarer Chinese
)
# SQLite drops only the accents that a Latin letter can be parted from. People leave these out too.
_ACCENTS = dict(
    zip("łŁøØđĐıάέήίόύώϊϋΐΰΆΈΉΊΌΎΏΪΫёЁ", "lLoOdDiαεηιουωιυιυΑΕΗΙΟΥΩΙΥеЕ", strict=True)  # noqa: RUF001
)
_COLOUR = r"\x1b\[[\d;]{0,40}[mK]"
# The rest of a camelCase name from each hump, and the number of a version like v1.2.
_HUMP = r"([A-Z])(?:(?<=[a-z].)|(?<=[A-Z\d].)(?=[a-z]))(?=([A-Za-z]{1,60}))"
_VERSION = r"v(?<!\wv)(\d++\.[\d.]++)"


def unaccented(text: str) -> str:
    """Drop the accents that SQLite's tokenizer keeps."""
    for accented, plain in _ACCENTS.items():  # many times faster than `translate`
        text = text.replace(accented, plain)
    return text


def uncoloured(text: str) -> str:
    """Drop a terminal's colour codes."""
    if "\x1b" not in text:
        return text
    return re.sub(_COLOUR, "", text)


def is_unspaced(character: str) -> bool:
    """Tell whether a character belongs to a script that puts no spaces between words."""
    code = ord(character)
    return code >= _UNSPACED[0][0] and any(low <= code <= high for low, high in _UNSPACED)


def extra_words(text: str, event: Any = None, handoff: Any = None) -> str | None:
    """Collect what an entry's event and handoff say, and other forms of the words in its text."""
    is_tool_use = as_object(event).get("type") in (TOOL_CALL, TOOL_RESULT)
    said = []
    if handoff or (event and not is_tool_use):
        said = _values([event, handoff])
    forms = dict.fromkeys(_other_forms(" ".join([text, *said])))
    return " ".join([*said, *forms]) or None


def extra_words_of(entry: Entry) -> str | None:
    """Collect the `extra_words` of an entry."""
    return extra_words(entry.text, entry.event, entry.handoff)


def _values(value: Any) -> list[str]:
    """List the texts and numbers in a JSON value, at any depth."""
    if value is None or isinstance(value, bool):
        return []
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        texts = []
        for item in value:
            texts += _values(item)
        return texts
    return [str(value)]


def _other_forms(text: str) -> list[str]:
    """List the forms of a text's words that the index would not find by itself."""
    words = []
    if "\x1b" in text:
        for run in text.split():
            if "\x1b" in run:
                words += [uncoloured(run), *re.split(_COLOUR, run)]
        text = uncoloured(text)
    words += map("".join, re.findall(_HUMP, text))
    words += re.findall(_VERSION, text)
    if not text.isascii():
        words += _non_ascii_forms(text)
    return [word for word in words if word]


def _non_ascii_forms(text: str) -> list[str]:
    """List words parted from the unspaced script around them, and words without accents."""
    runs = [run for run in text.split() if not run.isascii()]
    joined = " ".join(runs)
    gaps = {ord(character): " " for character in set(joined) if is_unspaced(character)}
    if not gaps and _plain(joined) == joined:
        return []
    words = []
    for run in runs:
        parted = run.translate(gaps)
        if parted != run:
            words.append(" ".join(parted.split()))
        plain = _plain(run)
        if plain != run:
            words.append(plain)
    return words


def _plain(text: str) -> str:
    import unicodedata  # here for start-up time: most text is ASCII

    return unaccented(unicodedata.normalize("NFC", text))
