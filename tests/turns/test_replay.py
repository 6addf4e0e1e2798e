"""Reading editing calls, and replaying them."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewstate.hosts import edit_calls, load_host
from reviewstate.model.calls import FileWrite, Replacement
from reviewstate.model.transcripts import Cursor
from reviewstate.turns.activity import EditCall
from reviewstate.turns.attribute import Evidence, _Replay
from reviewstate.turns.brought import KnownLines
from reviewstate.turns.replay import replay
from reviewstate.turns.weave import Author
from reviewstate.vcs.diff import split_lines

TEXT = "def a():\n    return 1\n\ndef b():\n    return 1\n"


@pytest.mark.parametrize(
    ("hunks", "result"),
    [
        ("@@ def b():\n-    return 1\n+    return 2\n", TEXT[:-2] + "2\n"),
        ("@@ -5 +5 @@\n-    return 1\n+    return 2\n", TEXT[:-2] + "2\n"),
        ("@@\n     return 1\n\n+# b\n def b():\n", TEXT.replace("def b", "# b\ndef b")),
        ("@@\n+last\n*** End of File\n", TEXT + "last\n"),
        ("@@\n-missing\n+new\n", None),
    ],
)
def test_a_patch(hunks, result):
    (write,) = edit_calls.from_patch(f"*** Begin Patch\n*** Update File: a\n{hunks}*** End Patch")
    assert replay(write, TEXT) == result


@pytest.mark.parametrize(
    ("script", "is_confined"),
    [
        ("text(await tools.apply_patch(patch));", True),
        ("await tools.apply_patch(patch); await tools.exec_command({cmd})", False),
        ("const all = tools; await all.exec_command({cmd})", False),
    ],
)
@pytest.mark.parametrize("version", ["0.145", "0.177"])
def test_a_codex_script_and_the_patch_that_it_applied(tmp_path, script, is_confined, version):
    changes = {"/a.py": {"type": "add", "content": "new\n"}}
    report = {"type": "patch_apply_end", "call_id": "exec-1", "success": True, "changes": changes}
    if version == "0.177":
        item = {"type": "FileChange", "id": "exec-1", "status": "completed", "changes": changes}
        report = {"type": "item_completed", "item": item}
    call = {"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": script}
    rows = [{"type": "response_item", "payload": call}, {"type": "event_msg", "payload": report}]
    path = tmp_path / "rollout.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    with contextlib.closing(load_host("codex").transcripts.open(str(path), Cursor())) as source:
        outer, patch, _ = (entry for record in source.records() for _, entry in record.entries)
    assert bool(outer.call and outer.call.is_confined) == is_confined
    assert patch.call.writes == (FileWrite("/a.py", "new\n"),)


LINES = ["a\n", "b\n", " b\n", "\n", "f(x, 'y')\n", 'f(x, "y")\n', "f(\n", "x, 'y')\n", "c\n", "d"]
texts = st.lists(st.sampled_from(LINES), max_size=8).map("".join)
writes = st.one_of(
    texts.map(lambda text: FileWrite("a", text)),
    st.builds(Replacement, texts, texts).map(lambda each: FileWrite("a", None, (each,))),
)
calls = st.lists(st.builds(EditCall, st.integers(0, 9), st.just("a"), writes, st.booleans()))


@settings(max_examples=150)
@given(texts, texts, calls, calls)
def test_whatever_the_calls_say_the_weave_leads_from_the_start_to_the_end(start, end, own, other):
    before, after = split_lines(start.encode()), split_lines(end.encode())
    unknown = KnownLines(None, "a", [])
    weave = _Replay(before, after, Evidence(own, other), unknown, unknown).run()
    assert weave.without() == after
    assert weave.without([Author.OWN, Author.OTHER, Author.UNCERTAIN]) == before
