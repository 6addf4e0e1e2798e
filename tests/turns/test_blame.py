"""Blame follows lines through formatters and moves, and claims no one else's."""

import os

import pytest

from support import age
from support.gating import working

RATE = "def rate(country):\n    table = {'de': 19, 'fr': 20}\n    return table.get(country,0)\n"


def turns(box, name="tax.py"):
    return [line["turn"] for line in box.json("blame", name)]


@pytest.fixture
def author(repo):
    agent = working(repo)
    agent.write("tax.py", RATE)
    agent.stop()
    return agent


SPLIT = RATE.replace("{'de': 19, 'fr': 20}", '{\n        "de": 19,\n        "fr": 20,\n    }')


@pytest.mark.parametrize("formatted", [RATE.replace("'", '"').replace(",0", ", 0"), SPLIT])
@pytest.mark.parametrize("by_agent", [False, True])
def test_a_formatter_makes_nobody_an_author(repo, author, formatted, by_agent):
    if by_agent:
        author.prompt()
        author.write("tax.py", formatted)
        author.stop()
    else:
        repo.write("tax.py", formatted)
    assert set(turns(repo)) == {1}


def test_lines_that_a_formatter_has_joined(repo):
    agent = working(repo)
    agent.write("tax.py", SPLIT)
    agent.stop()
    repo.write("tax.py", RATE)
    assert turns(repo) == [1, 1, 1]


def test_lines_that_move_to_another_file_and_are_indented(repo, author):
    repo.write("tax.py", "")
    indented = "".join(f"    {line}" for line in RATE.splitlines(keepends=True))
    repo.commit({"other.py": f"class Tax:\n{indented}"})
    assert turns(repo, "other.py") == [None, 1, 1, 1]


def test_a_copy_is_not_the_agents(repo, author):
    repo.write("copy.py", RATE)
    assert turns(repo, "copy.py") == [None] * 3


def test_common_lines_that_the_person_wrote_later(repo):
    agent = working(repo)
    agent.write("tax.py", "import os\n\nfunction rate() {\n  return 1\n}\n")
    agent.stop()
    repo.write("tax.py", "import os\n\nfunction mine() {\n  clean()\n}\n")
    assert turns(repo) == [None] * 5


def test_a_line_that_git_shows_to_be_older(repo):
    repo.env["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    repo.commit({"tax.py": "check(user)\n\nfirst()\nsecond()\n"})
    agent = working(repo)
    agent.replace("tax.py", "second()", "check(user)\nsecond()")
    agent.stop()
    assert turns(repo) == [None, None, None, 1, None]
    repo.git("checkout", "tax.py")
    assert turns(repo) == [None] * 4


def test_it_outlasts_the_file_versions_also_in_an_export(repo, author, other):
    author.hook("end")
    repo.sql("UPDATE edits SET runs = NULL, is_indexed = 0")
    age(repo, 100)
    repo.run("prune")
    assert repo.sql("SELECT * FROM blobs") == []
    repo.run(*other, "import", "--from", "export", stdin=repo.run("export").stdout)
    os.rename(repo.repo / "tax.py", repo.repo / "vat.py")
    assert turns(repo, "vat.py") == [1, 1, 1]
    assert repo.json(*other, "blame", "vat.py") == repo.json("blame", "vat.py")
