"""SHA-256 of data and of JSON, and the review-pass cache key."""

import json
from collections.abc import Mapping
from io import BufferedReader
from typing import Any

from reviewstate.core.errors import InputError

_PARTS = {
    "diffHash": "diff_hash",
    "configHash": "config_hash",
    "promptHash": "prompt_hash",
    "reviewerId": "reviewer_id",
    "reviewerVersion": "reviewer_version",
    "model": "model",
    "level": "level",
    "toolVersion": "tool_version",
    "privacyMode": "privacy_mode",
}


def digest(data: bytes) -> str:
    """Return the SHA-256 of `data`, in hex."""
    import hashlib  # loads OpenSSL, which a stop with nothing new can do without

    return hashlib.sha256(data).hexdigest()


def digest_file(file: BufferedReader) -> str:
    """Return the SHA-256 of an open file, in hex."""
    import hashlib

    return hashlib.file_digest(file, "sha256").hexdigest()


def digest_json(value: Any) -> str:
    """Return the SHA-256 of a value's canonical JSON, in hex."""
    text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return digest(text.encode(errors="backslashreplace"))


def cache_key(parts: Mapping[str, Any]) -> str:
    """Compute a cache key from its parts, which may be named in camel or in snake case."""
    return digest_json({camel: _part(parts, camel, snake) for camel, snake in _PARTS.items()})


def _part(parts: Mapping[str, Any], camel: str, snake: str) -> str:
    value = parts.get(camel, parts.get(snake))
    if parts.get(snake, value) != value:
        raise InputError(f"the key parts {camel} and {snake} disagree: give one of them")
    if value is None:
        if camel == "model":
            return ""
        raise InputError(f"the key part {camel} ({snake}) is missing; only model is optional")
    if not isinstance(value, str):
        raise InputError(f"the key part {camel} must be text")
    return value
