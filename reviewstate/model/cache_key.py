"""The key under which a review's result is cached."""

from collections.abc import Mapping
from typing import Any

from reviewstate.util.errors import InputError
from reviewstate.util.hashing import digest_json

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
