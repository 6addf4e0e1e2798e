"""The copy of a repository in which some hosts review."""

from pathlib import Path

import pytest

from reviewstate.hosts.pi import HOST
from reviewstate.hosts.reviewer import Assignment


@pytest.mark.parametrize(
    ("database", "copied"),
    [
        ("rep/state.db", {"app.py", "db/notes.txt", "dbtools/load.py"}),
        ("repo/db/state.db", {"app.py", "dbtools/load.py"}),
    ],
)
def test_the_store_hides_no_directory_whose_name_begins_like_its_own(box, database, copied):
    box.commit(dict.fromkeys(("app.py", "db/notes.txt", "dbtools/load.py"), "x = 1\n"))
    box.write(box.root / database, "")
    assignment = Assignment(
        root=str(box.repo),
        project=str(box.repo),
        database=str(box.root / database),
        scratch=str(box.root / "scratch"),
        brief="",
        diff="",
    )
    copy = Path(HOST.reviewer.invocation(assignment).cwd)
    assert {str(path.relative_to(copy)) for path in copy.rglob("*.*")} == copied
