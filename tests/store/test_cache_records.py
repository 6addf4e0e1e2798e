"""The cache of review passes."""

import json

from reviewstate.model.cache_key import cache_key

from support import age, vectors


def test_a_cache_key_takes_parts_in_snake_case(box):
    vector = vectors("cache-keys")[0]
    snake = {
        "".join(f"_{c.lower()}" if c.isupper() else c for c in k): v
        for k, v in vector["parts"].items()
    }
    key = box.run("cache", "key", stdin=json.dumps(snake)).stdout.strip()
    assert key == vector["key"]


def test_a_cache_entry_lasts_until_it_expires_or_is_dropped(box):
    key = vectors("cache-keys")[0]["key"]
    box.run("cache", "get", key, code=1)
    box.run("cache", "put", key, "--ttl", "1h", "--data", '{"by": "me"}')
    box.run("cache", "put", "lasting")
    assert box.json("cache", "get", key)["data"] == {"by": "me"}
    age(box, days=1)
    box.run("cache", "get", key, code=1)
    assert [entry["key"] for entry in box.json("cache", "list")] == ["lasting"]
    box.run("cache", "drop", "lasting")
    box.run("cache", "get", "lasting", code=1)


def test_an_empty_key_part_is_hashed():
    parts = vectors("cache-keys")[0]["parts"]
    keys = {cache_key(parts | {name: ""}) for name in parts}
    assert len(keys) == len(parts)
