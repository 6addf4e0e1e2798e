"""The manual's reference tables and examples are true."""

import inspect
import json
import re
import shutil
import subprocess

import pytest
import typer

from reviewstate.cli.root import build_app
from reviewstate.config.layer import Layer
from reviewstate.config.load import Config
from reviewstate.config.settings import RULES

from support import CHECKOUT, VIEWS, story
from support.harness import PYTHON
from support.page import serve
from tasks import reference

PAGES = [
    CHECKOUT / "README.md",
    CHECKOUT / "CHANGELOG.md",
    *sorted((CHECKOUT / "docs").rglob("*.md")),
]


def page(name):
    return (CHECKOUT / "docs" / f"{name}.md").read_text()


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_examples(box, name):
    script = "\n".join(blocks(page(name), "sh"))
    done = subprocess.run(
        ["sh", "-ec", script], cwd=box.repo, env=box.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text() == reference.generate(), "run scripts/generate"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    text = path.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / target if target else path
        headings = re.findall(r"(?m)^#+ (.*)", linked.read_text()) if anchor else []
        assert linked.exists()
        assert anchor in ["", *(h.lower().replace(" ", "-") for h in headings)]


@pytest.fixture(scope="module")
def commands():
    return dict(reference.leaves(typer.main.get_command(build_app())))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_examples_use_real_commands_and_flags(path, commands):
    text = path.read_text()
    for line in re.findall(r"(?m)^reviewstate ([^#|\n]*)", "\n".join(blocks(text, "sh"))):
        words = tuple(line.split())
        command = commands.get(words[:2]) or commands[words[:1]]
        assert set(re.findall(r"--[\w-]+", line)) <= {
            name for p in command.params for name in p.opts
        }


def follow_guide(box, name):
    """Run each command of a guide, and return what they printed."""
    printed = []
    for line in "".join(blocks(page(f"guides/{name}"), "sh")).splitlines():
        if line.startswith("reviewstate web"):  # it runs until Ctrl-C
            printed.append(serve(box)[1])
            continue
        printed.append(
            subprocess.check_output(line, shell=True, cwd=box.repo, env=box.env, text=True)
        )
    return "\n".join(printed)


def test_the_guides_work_as_written(box):
    story.set_up(box)
    box.git("checkout", "-q", "-b", "shipping")
    agent, _ = story.break_a_test(box)
    story.mend_it(agent)
    box.git("commit", "-qam", "Charge shipping")
    box.write(box.bin / "codex", '#!/bin/sh\necho "$1"\n').chmod(0o755)

    found_out = follow_guide(box, "what-happened")
    assert "flat rate" in found_out
    assert "Assisted-by: claude" in found_out
    assert "Take over this work. #" in follow_guide(box, "several-agents")
    assert "Undid turn 1" in follow_guide(box, "check-work")
    assert (box.repo / "billing.py").read_text() == story.PROJECT["billing.py"]


def test_the_walk_through(box):
    box.commit()
    run_examples(box, "workspaces")
    assert (box.repo / "orders/prices.py").read_text() == "DISCOUNT = 10\n"
    assert "approved" in (box.repo / "orders/spec/module.yaml").read_text()
    assert box.json("session", "show", "discounts")["state"] == "accepted"


@pytest.mark.parametrize("name", ["records", "guarantees"])
def test_shell_examples_run(box, name):
    run_examples(box, name)


def test_the_views_and_their_queries(gated):
    agent = gated.agent().start()
    agent.prompt()
    agent.edit("app.py", "BUG\n")
    agent.stop()
    gated.run("mail", "send", "--to", agent.id, "--kind", "request", "Well?")
    for view in VIEWS:
        columns = ", ".join(row[1] for row in gated.sql(f"PRAGMA table_info({view})"))
        assert f"| `{view}` | {columns} |" in page("sql")
    assert [len(gated.json("sql", query)) for query in blocks(page("sql"), "sql")] == [1] * 5


def test_the_config_keys_and_defaults():
    defaults = Config(Layer("", "", True))
    documented = dict(re.findall(r"(?m)^\| `(\w+\.\w+)` \| (.*?) \|", page("config")))
    assert list(documented) == list(RULES)
    for key, value in documented.items():
        assert value in (f"`{json.dumps(defaults.values[key])}`", "see `config show`")


def test_the_examples_of_config_are_valid():
    examples = [text for path in PAGES for text in blocks(path.read_text(), "toml")]
    assert {tuple(Layer("", text, True).problems) for text in examples} == {()}


def test_the_python_example_and_signatures(box, store):
    (example,) = blocks(page("python"), "python")
    assert subprocess.check_output([PYTHON, "-c", example], env=box.env) == b"1\n"
    with store.read() as tx:
        for repository, text in re.findall(r"## `tx\.(\w+)`([^#]*)", page("python")):
            for name, documented in re.findall(r"\| `(\w+)(\(.*?\))` \|", text):
                found = inspect.signature(
                    getattr(getattr(tx, repository), name)
                ).parameters.values()
                assert (
                    str(inspect.Signature([p.replace(annotation=p.empty) for p in found]))
                    == documented
                )


@pytest.mark.parametrize(("language", "program"), [("bash", "sh"), ("python", PYTHON)])
def test_the_example_hooks_block_three_times_and_then_tell_the_person(box, language, program):
    if language == "bash" and not shutil.which("jq", path=box.env["PATH"]):
        pytest.skip("needs jq")
    [hook] = blocks(page("guides/own-hook"), language)
    make = box.write(box.bin / "make", "#!/bin/sh\necho 'FAILED \"one\"' >&2\ntest -e fixed\n")
    make.chmod(0o755)

    def stop():
        argv = [program, "-c", hook]
        event = b'{"session_id": "s"}'
        return json.loads(
            subprocess.check_output(argv, input=event, cwd=box.repo, env=box.env) or "{}"
        )

    answers = [stop() for _ in range(4)]
    assert [answer.get("decision") for answer in answers] == ["block", "block", "block", None]
    assert answers[0]["reason"].strip() == 'FAILED "one"'
    assert box.sql("SELECT sender, recipient FROM v_mail") == [("s", "user")]
    box.write("fixed", "")
    assert stop() == {}
    assert box.json("session", "get", "s") == {}
