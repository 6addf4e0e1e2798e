"""Where a session's edits are by now: on disk, only in git, or gone."""

from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.model.files import ABSENT, GITLINK, File, Files, Pair, is_same
from reviewstate.model.turns import IN_INDEX, FileEdit
from reviewstate.turns.versions import Versions, by_path
from reviewstate.util import limits
from reviewstate.util.errors import ToolError
from reviewstate.util.strings import folded
from reviewstate.vcs.compare import describe
from reviewstate.vcs.diff import bare, gained, have_words
from reviewstate.vcs.git import STASH
from reviewstate.vcs.patch import FileChange

_MOST_BRANCHES = 50


class Described(NamedTuple):
    """A change as far as it can be read."""

    changes: list[FileChange]
    unread: list[str]


def on_disk(versions: Versions, edits: Sequence[FileEdit]) -> list[Pair]:
    """Pair each file, without what is left of the edits in it, with the file as it is."""
    pairs = []
    for path, own in by_path(edit for edit in edits if edit.place != IN_INDEX).items():
        present = own[-1].new if own[-1].new.mode == GITLINK else versions.on_disk(path)
        pairs.append(Pair(path, versions.without(present, own), present))
    return _less_respellings([pair for pair in pairs if not is_same(pair.old, pair.new)])


def in_files(versions: Versions, edits: Sequence[FileEdit], files: Files) -> list[Pair]:
    """Pair each file of a commit or an index that holds more of the edits than the disk does."""
    versions.expect(files.values())
    pairs = []
    for path, own in by_path(edits).items():
        present = versions.on_disk(path)
        held = versions.like_on_disk(path, files.get(path, ABSENT), present)
        if held.mode == GITLINK or is_same(held, present):
            continue
        old = versions.without(held, own)
        if _has_more(versions, Pair(path, old, held), present, own):
            pairs.append(Pair(path, old, held))
    return pairs


def on_branches(versions: Versions, edits: Sequence[FileEdit]) -> dict[str, list[Pair]]:
    """Find the edits on branches and in stashes that are not checked out, by the name of each."""
    git = versions.git
    if not edits or not paths.is_checkout(git.root) or not git.commit("HEAD"):
        return {}
    names = git.unmerged_branches(_MOST_BRANCHES)
    places = {name.split("/", 2)[2]: [name] for name in sorted(names)}
    if git.commit(STASH):
        for stash in git.stashes():
            places.setdefault("a stash", []).extend(filter(git.commit, (stash, f"{stash}^3")))
    found: dict[str, list[Pair]] = {}
    for name, commits in places.items():
        for commit in commits:
            files = git.tree(commit, sorted({edit.path for edit in edits}))
            # A deletion looks like a file that the branch never had, unless it was made there.
            held = [edit for edit in edits if edit.path in files or edit.place == name]
            pairs = in_files(versions, held, files)
            if pairs:
                found.setdefault(name, []).extend(pairs)
                edits = lacking(versions, edits, pairs)
    return found


def lacking(versions: Versions, edits: Sequence[FileEdit], pairs: Sequence[Pair]) -> list[FileEdit]:
    """Keep the edits that these pairs do not hold in full. Others of the same file may be there."""
    held = {pair.path: pair.new for pair in pairs}
    return [
        edit for edit in edits if edit.path not in held or _lacks(versions, held[edit.path], edit)
    ]


def _lacks(versions: Versions, file: File, edit: FileEdit) -> bool:
    if is_same(file, edit.new):
        return False
    return _has_more(versions, Pair(edit.path, edit.old, edit.new), file, [edit])


def is_trivial(versions: Versions, pair: Pair) -> bool:
    """Tell whether all that is left of some edits is blank lines and brackets."""
    old, new = (versions.lines(pair.path, file) for file in (pair.old, pair.new))
    if old is None or new is None or pair.old.mode != pair.new.mode:
        return False
    return not have_words(gained(old, new) + gained(new, old))


def readable(versions: Versions, pairs: Sequence[Pair]) -> Described:
    """Describe a change, leaving out each file that cannot be read or that makes it too large."""
    versions.expect(file for pair in pairs for file in (pair.old, pair.new))
    byte_budget = limits.DIFF // 2
    kept, unread = [], []
    for pair in sorted(pairs, key=lambda pair: versions.contents.size(pair.new)):
        byte_budget -= versions.contents.size(pair.new)
        if pair.new.is_unread or byte_budget < 0:
            unread.append(pair.path)
        else:
            kept.append(pair)
    kept.sort(key=lambda pair: pair.path)
    try:
        return Described(describe(kept, versions.contents), sorted(unread))
    except (ToolError, OSError):
        pass
    changes = []
    for pair in kept:
        try:
            changes += describe([pair], versions.contents)
        except (ToolError, OSError):  # such as a log that has grown meanwhile
            unread.append(pair.path)
    return Described(changes, sorted(unread))


def _has_more(versions: Versions, pair: Pair, present: File, edits: Sequence[FileEdit]) -> bool:
    """Whether a version holds some of the edits that the file on disk does not."""
    if is_same(pair.old, pair.new):
        return False
    old, new, now = (versions.lines(pair.path, file) for file in (pair.old, pair.new, present))
    if old is None or new is None or now is None:
        return any(is_same(pair.new, edit.new) for edit in edits)
    old, new, now = bare(old), bare(new), bare(now)
    added = gained(old, new).keys() - set(now)
    removed = gained(new, old).keys() & gained(new, now).keys()
    return have_words(added | removed)


def _less_respellings(pairs: list[Pair]) -> list[Pair]:
    """A name that only changes its letter case leaves nothing to review."""
    deleted = {(folded(p.path), p.old.digest) for p in pairs if not p.new.exists}
    created = {(folded(p.path), p.new.digest) for p in pairs if not p.old.exists}
    same = deleted & created
    return [p for p in pairs if (folded(p.path), p.old.digest or p.new.digest) not in same]
