"""Small transcripts, in the shapes that the hosts write."""

import json

from reviewstate.config.load import load_config
from reviewstate.hosts import load_host
from reviewstate.transcripts.importing import ImportProgress, import_host

ID = "0000000a-0000-4000-8000-000000000001"
OTHER = "0000000b-0000-4000-8000-000000000002"
AT = "2026-03-04T05:06:07.000Z"


def row(kind, content, **more):
    return {"type": kind, "message": {"content": content}, "cwd": "/garden", **more}


def user(content, **more):
    return row("user", content, **more)


def agent(content, **more):
    return row("assistant", content, **more)


def result(content, failed=False, **more):
    block = {"type": "tool_result", "tool_use_id": "t", "content": content, "is_error": failed}
    return user([block], **more)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def attached(prompt):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}}


def claude(*rows, session=ID):
    common = {"sessionId": session, "timestamp": AT}
    return [{"uuid": f"u{number}"} | common | each for number, each in enumerate(rows)]


def said(role, text):
    return {"type": "message", "role": role, "content": [{"type": "text", "text": text}]}


def codex(*payloads, session=ID, **header):
    rows = [{"type": "session_meta", "payload": {"id": session, "cwd": "/garden", **header}}]
    for payload in payloads:
        kind = "response_item" if payload["type"] == "message" else "event_msg"
        rows.append({"type": kind, "payload": payload, "timestamp": AT})
    return rows


def lines(rows):
    return "".join(json.dumps(each) + "\n" for each in rows)


def bring(store, host, path):
    """Import, and return the counts with what was said on the way in `told`."""
    told = []
    progress = ImportProgress(told.append, lambda _: None, told.append)
    import_host(store, load_config(), load_host(host), str(path), progress)
    progress.told = told
    return progress


def hook(box, host, path, session=ID):
    event = {"session_id": session, "transcript_path": str(path), "hook_event_name": "SessionEnd"}
    box.run("hook", "--host", host, stdin=json.dumps(event | {"cwd": str(box.repo)}))


def chat(store, session=ID):
    with store.read() as tx:
        return [(entry.kind, entry.text) for entry in tx.chat.show(session)]


def record(store, session=ID):
    with store.read() as tx:
        return tx.sessions.find(session)
