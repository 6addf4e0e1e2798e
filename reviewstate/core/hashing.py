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
    import hashlib  # loads OpenSSL, which a stop with nothing new can do without

    return hashlib.sha256(data).hexdigest()


def digest_file(file: BufferedReader) -> str:
    import hashlib

    return hashlib.file_digest(file, "sha256").hexdigest()


def digest_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return digest(text.encode(errors="backslashreplace"))


def cache_key(parts: Mapping[str, Any]) -> str:
    found = {}
    for camel, snake in _PARTS.items():
        if camel in parts and snake in parts and parts[camel] != parts[snake]:
            raise InputError(f"the key parts {camel} and {snake} disagree: give one of them")
        value = parts.get(camel, parts.get(snake))
        if value is None and camel != "model":
            raise InputError(f"the key part {camel} ({snake}) is missing; only model is optional")
        if not isinstance(value, str | None):
            raise InputError(f"the key part {camel} must be text")
        found[camel] = value or ""
    return digest_json(found)
