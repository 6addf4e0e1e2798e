"""What an agent reads from a secret-bearing file, or writes to one, is not stored."""

import pytest

from reviewstate.hosts.entries import tool_call, tool_result
from reviewstate.secrets.tool_calls import without_secret_files

VALUE = "kq83Jd02"
ENV = f"SALT={VALUE}\nexport OTHER='{VALUE} x'\n"
SCRIPT = 'const r = await tools.exec_command({cmd: "cat .env"}); text(r.output)'


def stored(tool, arguments, output):
    entries = [tool_call("1", tool, arguments, 1), tool_result("1", output, 2)]
    return [entry.text for entry in without_secret_files(entries)]


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("Read", {"file_path": "/shop/.env"}, f"     1\tSALT={VALUE}\n     2→B={VALUE}"),
        ("read", {"filePath": "/shop/.env.local"}, f"<content>\n1: SALT={VALUE}\n</content>"),
        ("view", {"path": "config/secrets.yaml"}, f"db:\n  salt: {VALUE}\n  - {VALUE}\n"),
        ("read_file", {"absolute_path": "/me/.pgpass"}, f"db:5432:shop:app:{VALUE}"),
        ("Read", {"file_path": "master.key"}, f"{VALUE}=="),
        ("Bash", {"command": "cd api && cat .env"}, ENV),
        ("Bash", {"command": "sudo head -n 5 /srv/prod.env | sort"}, ENV),
        ("Bash", {"command": "grep SALT .env | cut -d= -f2"}, VALUE),
        ("Bash", {"command": "grep -E 'SALT|OTHER' prod.env"}, ENV),
        ("Bash", {"command": "set -a; . ./.env; env"}, ENV),
        ("Bash", {"command": "grep -rn SALT ."}, f"a.py:1:SALT\n./.env:3:SALT={VALUE}"),
        (
            "Bash",
            {"command": "git diff"},
            f"diff --git\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n+{ENV}",
        ),
        ("Bash", {"command": f"echo SALT={VALUE} >> .env"}, ""),
        ("Bash", {"command": f"cat > .env <<'EOF'\n{ENV}EOF"}, ""),
        ("Bash", {"command": f"cat <<EOF > config/secrets.yml\nsalt: {VALUE}\nEOF"}, ""),
        ("exec_command", {"cmd": "sed -n '1,20p' credentials.json"}, f'{{"a": "{VALUE}"}}'),
        ("shell", {"command": ["bash", "-lc", "cat .env"]}, ENV),
        ("exec", SCRIPT, ENV),
        ("Bash", {"description": "x" * 600, "command": "cat .env"}, VALUE),
        ("Bash", {"command": "python3 -m json.tool credentials.json"}, VALUE),
        ("Bash", {"command": "find . -name '*.pem' | xargs cat"}, VALUE),
        ("Bash", {"command": ". ./.env && echo $SALT"}, VALUE),
        ("Grep", {"pattern": "SALT"}, f"my app/.env:1:SALT={VALUE}"),
        ("read_many_files", {"paths": ["a.py", ".env"]}, ENV),
        ("Write", {"file_path": ".env", "content": ENV}, "Done."),
        ("Edit", {"file_path": ".env", "old_string": VALUE, "new_string": f"A={VALUE}"}, ENV),
        ("apply_patch", f"*** Begin Patch\n*** Add File: .env\n+SALT={VALUE}\n*** End Patch", ""),
    ],
)
def test_no_value_is_kept(tool, arguments, output):
    assert VALUE not in "".join(stored(tool, arguments, output))


def test_the_names_of_the_file_and_its_settings_are_kept():
    assert stored("Read", {"file_path": ".env"}, f"1\tSALT={VALUE}\n\n3\t# note") == [
        "Read file_path: .env",
        "1\tSALT=[redacted value]\n\n3\t[redacted value]",
    ]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": ".env.example"}),
        ("Write", {"file_path": "a.py", "content": "path: .env\nLIMIT=5"}),
        ("Bash", {"command": "grep -rn process.env src"}),
        ("Bash", {"command": "grep -A 2 process.env app.js; rg -t py self.key"}),
        ("Bash", {"command": "python - <<EOF\nif a > b.key:\n    LIMIT=5\nEOF"}),
        ("Bash", {"command": "rg -n 'item.key|secrets' src"}),
        ("Bash", {"command": "cat > a.js <<EOF\nPORT=process.env.PORT; f(item.key)\nEOF"}),
    ],
)
def test_other_work_is_left_as_it_is(tool, arguments):
    output = "LIMIT=5\nsrc/a.js:3:item.key = 4"
    assert stored(tool, arguments, output) == [tool_call("1", tool, arguments, 1).text, output]


def test_a_result_that_a_later_hook_reads_is_masked_too(box):
    agent = box.agent().start()
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "cat .env"}}
    agent.log("assistant", [call])
    agent.hook("prompt", prompt="Hurry up.")
    agent.log("user", [{"type": "tool_result", "tool_use_id": "1", "content": ENV}])
    agent.stop()
    kept = str(box.sql("SELECT * FROM chat"))
    assert "SALT=" in kept
    assert VALUE not in kept
