"""Realistic transcript text: seeded passages of the standard library's code and prose."""

import functools
import json
import random
import sysconfig
import uuid
from pathlib import Path


@functools.cache
def _sources():
    root = Path(sysconfig.get_path("stdlib"))
    found = [p for p in sorted(root.rglob("*.py")) if not {"site-packages", "test"} & set(p.parts)]
    texts = {str(p.relative_to(root)): p.read_text(errors="replace") for p in found}
    return [(name, text) for name, text in texts.items() if len(text) > 20_000]


def write_transcript(path, session, entries, output_bytes=600):
    """In Claude's format: a prompt, a tool call, its output and an answer, over and over."""
    pick = random.Random(session)

    def passage(text, size):
        start = pick.randrange(len(text) - size)
        return text[start : start + size]

    with open(path, "w") as file:
        for turn in range(entries // 4):
            name, text = pick.choice(_sources())
            call = {"type": "tool_use", "id": f"t{turn}", "name": "Read"}
            result = {"type": "tool_result", "tool_use_id": f"t{turn}"}
            for kind, content in (
                ("user", f"See TASK-{pick.randrange(100_000)}: {passage(text, 120)}"),
                ("assistant", [call | {"input": {"file_path": f"/src/lib/{name}"}}]),
                ("user", [result | {"content": passage(text, output_bytes)}]),
                ("assistant", [{"type": "text", "text": passage(text, 300)}]),
            ):
                row = {"type": kind, "uuid": str(uuid.UUID(int=pick.getrandbits(128)))}
                row |= {"sessionId": session, "cwd": "/src", "message": {"content": content}}
                print(json.dumps(row | {"timestamp": "2026-01-01T00:00:00Z"}), file=file)
