"""The checks that an agent weakened, for as long as they stay so."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from reviewstate.attention.item import LISTED_FOR, Item, command
from reviewstate.model.attention import Need
from reviewstate.model.files import File, is_same
from reviewstate.model.gate import CLOSING, LoggedReview, Weakening
from reviewstate.model.turns import FileEdit
from reviewstate.store.database import Store
from reviewstate.turns.versions import Versions, by_path, by_root
from reviewstate.util import clock
from reviewstate.util.errors import ToolError
from reviewstate.util.strings import one_line, plural
from reviewstate.vcs.git import Git

_SKIP = rb"skip|xfail|#\[ignore|\bx(it|test|describe)\b|\.(todo|only)\b"


def silenced_items(store: Store) -> Iterator[Item]:
    """Yield an item for each session that has lately weakened a check which is not back."""
    by_session: dict[str, list[LoggedReview]] = {}
    with store.read() as tx:
        for review in tx.gates.silenced_since(clock.now() - LISTED_FOR):
            if review.session and review.reason in CLOSING:
                by_session.setdefault(review.session, []).append(review)
    for session_id, reviews in by_session.items():
        with store.read() as tx:
            session = tx.sessions.show(session_id)
            edits = tx.turns.edits(session_id)
        standing = []
        for review in reviews:
            reviewed = [edit for edit in edits if edit.at <= review.at]
            standing += [each for each in review.weakened if not _is_back(store, each, reviewed)]
        if not standing:
            continue
        checks = plural(len(standing), "check")
        yield Item(
            session,
            Need.SILENCED,
            since=reviews[-1].at,
            text=one_line(f"It weakened {checks}: {standing[0].what}", 300),
            command=command("session", "show", session.name or session.id),
            key=str(reviews[-1].at),
            details=_describe(standing),
        )


def _describe(weakened: Sequence[Weakening]) -> list[str]:
    answers = dict.fromkeys(each.answer for each in weakened if each.answer)
    lines = [f"The agent says: {one_line(answer, 400)}" for answer in answers]
    return lines + [f"{each.what} ({each.how})" for each in weakened]


def _is_back(store: Store, weakening: Weakening, edits: Sequence[FileEdit]) -> bool:
    """Tell whether what weakened a check has left the files. In doubt, it has not."""
    named = [edit for edit in edits if edit.path in f"{weakening.what} {weakening.how}"]
    with contextlib.suppress(ToolError, OSError):
        for root, own in by_root(named or edits).items():
            versions = Versions(store, Git(root))
            if not all(_is_mended(versions, weakening, each) for each in by_path(own).values()):
                return False
        return bool(edits)
    return False


def _is_mended(versions: Versions, weakening: Weakening, edits: Sequence[FileEdit]) -> bool:
    """Tell whether one file has lost these edits, or the skips and suppressions that they added."""
    from reviewstate.reviewers.local.hiding import SUPPRESSION  # it loads the reviewers

    path = edits[0].path
    present = versions.on_disk(path)
    if is_same(versions.without(present, edits), present):
        return True
    if "suppression" not in weakening.how and "skipped" not in weakening.how:
        return False

    def marks(file: File) -> int:
        return len(re.findall(SUPPRESSION + b"|" + _SKIP, versions.data(path, file) or b"", re.I))

    return marks(present) <= marks(edits[0].old) < marks(edits[-1].new)
