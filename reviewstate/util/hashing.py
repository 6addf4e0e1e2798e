"""SHA-256 digests of bytes, files and JSON values."""

import json
from io import BufferedReader
from typing import Any


def digest(data: bytes) -> str:
    """Return the SHA-256 of `data`, in hex."""
    import hashlib  # here for start-up time: it loads OpenSSL, which many hooks do not need

    return hashlib.sha256(data).hexdigest()


def digest_file(file: BufferedReader) -> str:
    """Return the SHA-256 of an open file, in hex."""
    import hashlib

    return hashlib.file_digest(file, "sha256").hexdigest()


def digest_json(value: Any) -> str:
    """Return the SHA-256 of a value's canonical JSON, in hex."""
    text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return digest(text.encode(errors="backslashreplace"))
