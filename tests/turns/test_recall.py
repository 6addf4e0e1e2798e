"""Imported sessions, the reason behind a line or a commit, and history that follows a move."""

import json
import shutil

import pytest

from support.gating import TOKEN

CACHE = "TTL_IN_SECONDS = 300\n\n\ndef is_fresh(age):\n    return age < TTL_IN_SECONDS\n"


@pytest.fixture
def unseen(box):
    """An agent without hooks, whose transcript is all that there is of it."""
    box.commit({"app.py": "first_value = 1\nsecond_value = 2\n"})
    agent = box.agent()
    agent.log("user", "Add a cache")
    return agent


def take(agent):
    agent.box.run("import", "--from", "claude", agent.transcript)


def authors(box, file, **options):
    return [(line["session"], line["certain"]) for line in box.json("blame", file, **options)]


def create(agent, name, text):
    path = agent.box.write(agent.cwd / name, text)
    agent.use("Write", {"file_path": str(path), "content": text}, "File created successfully")


def test_an_import_has_turns_and_blame_but_nothing_to_undo(box, unseen):
    create(unseen, "cache.py", CACHE)
    unseen.log("user", "Change the second")
    unseen.replace("app.py", "second_value = 2", "second_value = 22")
    failed = {"file_path": str(box.repo / "app.py"), "old_string": "x", "new_string": "mine = 3"}
    unseen.finish(unseen.begin("Edit", failed), "No match", is_error=True)
    box.write("app.py", "first_value = 1\nsecond_value = 22\nmine = 3\n")
    for _ in range(2):
        take(unseen)
        assert set(authors(box, "cache.py")) == {(unseen.id, True)}
        assert authors(box, "app.py") == [(None, False), (unseen.id, True), (None, False)]
        turns = box.json("session", "show", unseen.id)["turns"]
        assert [(turn["turn"], turn["prompt"], turn["files"]) for turn in turns] == [
            (1, "Add a cache", ["cache.py"]),
            (2, "Change the second", ["app.py"]),
        ]
    assert "imported" in box.run("session", "undo", unseen.id, code=1).stdout
    assert (box.repo / "cache.py").exists()


def test_a_write_over_unknown_contents_is_uncertain_and_a_secret_is_not_hashed(box, unseen):
    unseen.write("keys.py", f'other_value = 9\ntoken = "{TOKEN}"\n')
    take(unseen)
    assert authors(box, "keys.py")[0] == (unseen.id, False)
    [(runs,)] = box.sql("SELECT runs FROM edits")
    assert json.loads(runs)[0]["lines"][1] == -1


def test_a_session_from_an_earlier_release_gains_them(box, unseen):
    create(unseen, "cache.py", CACHE)
    take(unseen)
    for table in ("line_hashes", "edits", "turns", "notices"):
        box.sql(f"DELETE FROM {table}")
    box.sql("UPDATE chat SET call = NULL")
    box.sql("""UPDATE transcripts SET memory = '{"version": 1}'""")
    take(unseen)
    assert set(authors(box, "cache.py")) == {(unseen.id, True)}
    assert box.sql("SELECT count(*) FROM chat") == [(3,)]


def test_commits_are_found_in_output_that_comes_later_and_never_in_a_mere_log(box, unseen):
    def shell(command, output):
        unseen.use("Bash", {"command": command}, output)

    shell("git log --oneline", "0000000 Somebody else's")
    shell("git commit -am 'Loud one'", "[main (root-commit) aaaaaaa] Loud one\n 1 file changed")
    shell("git commit -q -F - <<'EOF'\nQuiet one\n\nWhy.\nEOF", "")
    shell("git log --oneline", "bbbbbbb (HEAD -> main) Quiet one\n0000000 Somebody else's")
    shell('git commit -m "Slow one"', "Process running with session ID 7")
    unseen.use("write_stdin", {"session_id": 7}, "[main ccccccc] Slow one")
    take(unseen)
    assert box.sql("SELECT id, subject FROM v_commits ORDER BY id") == [
        ("aaaaaaa", "Loud one"),
        ("bbbbbbb", "Quiet one"),
        ("ccccccc", "Slow one"),
    ]
    assert box.json("search", "a" * 40)[0]["session"] == unseen.id


def test_a_silent_commit_is_found_in_the_repository(box, unseen):
    create(unseen, "cache.py", CACHE)
    unseen.sh("git add -A && git commit -qm 'Add a cache'")
    take(unseen)
    assert box.sql("SELECT id FROM v_commits") == [(box.git("rev-parse", "HEAD"),)]


def test_a_bare_import_takes_every_host(box, unseen):
    place = box.home / f".claude/projects/repo/{unseen.id}.jsonl"
    place.parent.mkdir(parents=True)
    shutil.copy(unseen.transcript, place)
    assert box.json("import")["sessions"] == 1
    assert "--from" in box.run("import", place, code=64).stderr


@pytest.mark.moves_repository
def test_a_clone_recognises_a_project_that_is_gone_and_a_stranger_does_not(box, unseen):
    create(unseen, "cache.py", CACHE + "".join(f"setting_{n} = {n}\n" for n in range(5)))
    create(unseen, ".github/ci.yml", "".join(f"step_number_{n}: run\n" for n in range(9)))
    box.commit()
    clone, stranger = box.root / "clone", box.root / "stranger"
    box.repo = box.repo.rename(clone)
    shutil.copytree(clone / ".github", stranger / ".github")
    box.commit(cwd=stranger)
    take(unseen)
    assert set(authors(box, ".github/ci.yml", cwd=stranger)) == {(None, False)}
    assert set(authors(box, "cache.py")) == {(unseen.id, True)}


@pytest.fixture
def author(box):
    """An agent that proposed a cache, was told to go ahead, and committed it on a branch."""
    box.commit({"app.py": "first_value = 1\n"})
    box.git("switch", "-qc", "feature")
    agent = box.agent().start()
    agent.prompt("The prices page is slow, says @ann in #12. <b>Fix</b> it.")
    agent.stop("I suggest caching for five minutes, since upstream refreshes that often.")
    agent.prompt("yes do it")
    agent.write("cache.py", CACHE)
    agent.sh("git add -A && git commit -qm cache")
    agent.stop()
    return agent


def test_the_reason_behind_a_yes_is_the_proposal(box, author):
    [line] = box.json("blame", "cache.py:1")
    assert "upstream refreshes" in line["reason"]
    assert box.json("chat", "show", author.id)[line["sequence"] - 1]["text"] == line["reason"]


def test_the_reason_is_the_passage_about_the_line(box, author):
    author.prompt("Make the page survive an outage of the supplier")
    author.log("assistant", "Now the edit:")
    author.write("retry.py", "backoff_limit = 8\n")
    author.stop("Done.\n\nThe backoff limit is 8, because the proxy gives up after that.")
    shown = box.run("blame", "retry.py:1").stdout
    assert "because the proxy gives up" in shown
    assert f"chat show {author.id} --after" in shown


def test_a_commit_is_found_after_a_squash(box, author):
    box.git("switch", "-q", "main")
    box.git("merge", "-q", "--squash", "feature")
    box.commit({"mine.py": "by_hand = True\n"})
    [hit] = box.json("search", box.git("rev-parse", "--short", "HEAD"))
    assert (hit["session"], hit["snippet"][12:]) == (author.id, ": turn 2 wrote 3 of its 4 lines")


@pytest.mark.parametrize("how", ["move", "clone", "export"])
@pytest.mark.moves_repository
def test_history_follows_the_repository_but_undo_and_trust_do_not(box, author, how):
    author.hook("end")
    box.config.write_text(f'[projects."{box.repo}"]\nreviewers = ["ruff"]\n')
    first, second = box.repo, box.root / "second"
    box.git("clone", "-q", first, second)
    box.repo = second
    if how != "clone":
        shutil.rmtree(first)
    if how == "export":
        exported = box.run("export", "--exact").stdout
        box.env["REVIEWSTATE_DB"] = str(box.root / "other.db")
        box.run("import", "--from", "export", stdin=exported)
    assert set(authors(box, "cache.py")) == {(author.id, True)}
    assert box.json("session", "show", "last")["id"] == author.id
    assert "+TTL_IN_SECONDS" in box.run("session", "diff", "last").stdout
    assert box.json("search", "prices", "--project", ".")[0]["session"] == author.id
    assert len(box.json("session", "list", "--project", ".")) == 1
    box.run("session", "undo", "last", code=64)
    assert box.json("status")["reviews"]["reviewers"] == []


def test_a_receipt_tells_what_was_asked_and_what_was_weakened(box, author):
    box.config.write_text(
        '[review]\nreviewers = ["ruff", "model"]\n[reviewers.model]\ncommand = ["false"]\n'
        'files = ["*.go"]\n'
    )
    author.prompt(f"Load the plugins with {TOKEN}")
    author.write("plugins.py", "import os  # noqa: F401\n")
    author.stop()
    author.stop("It is imported for its effect.")
    box.commit({"main.go": "package main\n"})
    receipt = box.run("receipt").stdout
    assert "says `@ann` in `#12`. \\<b\\>Fix\\</b\\> it." in receipt
    assert "yes do it" not in receipt
    assert TOKEN not in receipt
    assert "- `claude`, in 1 session: 4\n- No recorded session: 1\n" in receipt
    assert "only with the weakened checks below" in receipt
    assert "The agent said: “It is imported for its effect.”" in receipt
    assert "No check covered `main.go`" in receipt
    assert receipt.endswith("\nAssisted-by: claude\n")


def test_a_receipt_claims_no_check_that_did_not_run(box, author):
    assert "None ran" in box.run("receipt").stdout
    assert "no commit that" in box.run("receipt", "--base", "HEAD", code=64).stderr
