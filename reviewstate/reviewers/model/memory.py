"""What an incremental reviewer has seen of a change, and which finding a verdict repeats."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from reviewstate.findings.finding import Finding, fingerprint, from_stored, to_stored
from reviewstate.reviewers.tree import Tree
from reviewstate.util.hashing import digest, digest_json
from reviewstate.util.jsontext import Object
from reviewstate.vcs.patch import FileChange

# From the surest sign to the weakest.
_SIGNS: tuple[Callable[[Finding, Finding], bool], ...] = (
    lambda new, known: new.repeats == known.id,
    lambda new, known: (new.fingerprint, new.message) == (known.fingerprint, known.message),
    lambda new, known: new.fingerprint == known.fingerprint,
    lambda new, known: _has_the_same_code(new, known) and new.weight <= known.weight,
)


class Memory(NamedTuple):
    """One reviewer's last successful review."""

    # Names the reviewer and its brief. With another, the review starts afresh.
    reviewer: str
    level: str
    # The session's last edit at the time.
    last_edit: str
    # Each file's net change, as `summary` names it.
    seen: dict[str, str]
    findings: list[Finding]
    # The fingerprints of the findings whose objection it has been shown.
    heard: list[str]
    # The findings that it withdrew on the agent's word, in words for the person.
    withdrawn: list[str]

    def to_json(self) -> Object:
        """Return the memory as it is stored."""
        return self._asdict() | {"findings": to_stored(self.findings)}

    @classmethod
    def from_json(cls, stored: Object) -> "Memory":
        """Read what `to_json` gave."""
        findings = from_stored(stored["findings"])
        return cls(**stored)._replace(findings=findings)

    def unseen(self, whole: Sequence[FileChange], since: Sequence[FileChange]) -> list[FileChange]:
        """Return what is new in a change: its latest edits, where those account for all of it."""
        now, lately = _by_path(whole), _by_path(since)
        found: list[FileChange] = []
        for path in sorted({*now, *self.seen}):
            present, recent = now.get(path, []), lately.get(path, [])
            seen = self.seen.get(path, summary([]))
            if summary(present) == seen and not recent:
                continue
            if recent and summary(present, less=recent) == seen:
                found += recent
            else:
                found += present or recent
        return found


def summaries(changes: Sequence[FileChange]) -> dict[str, str]:
    """Name each file's net change."""
    return {path: summary(own) for path, own in _by_path(changes).items()}


def summary(changes: Sequence[FileChange], less: Sequence[FileChange] = ()) -> str:
    """Name the lines that changes add and remove, wherever others' edits have moved them."""
    net: Counter[bytes] = Counter()
    for weight, group in ((1, changes), (-1, less)):
        for change in group:
            for sign, _, text in change.lines():
                net[text] += weight * {b"+": 1, b"-": -1}.get(sign, 0)
            for direction, side in ((1, change.new), (-1, change.old)):
                if side:
                    content = side.digest if change.binary else ""
                    net[f"\0{side.mode} {content}".encode()] += weight * direction
    return digest(b"\n".join(b"%d %s" % (n, line) for line, n in sorted(net.items()) if n))


def carried_over(
    findings: Sequence[Finding], tree: Tree, changes: Sequence[FileChange]
) -> list[Finding]:
    """Follow findings to where their code is now. One whose code went with its file is closed."""
    renamed = {change.renamed_from: change.path for change in changes}
    places = [change.path for change in changes if change.new]
    carried = []
    for finding in findings:
        moved = _placed(
            finding._replace(file=renamed.get(finding.file, finding.file)), tree, places
        )
        was_deleted = any(c.path == moved.file and c.new is None for c in changes)
        if not was_deleted or tree.read(moved.file) is not None:
            carried.append(moved)
    return carried


def _placed(finding: Finding, tree: Tree, places: Sequence[str]) -> Finding:
    if not finding.flagged_line:
        return finding
    for path in (finding.file, *places):
        lines = enumerate(tree.text(path).split("\n"), 1)
        numbers = [number for number, line in lines if line.strip() == finding.flagged_line]
        if numbers:
            line = min(numbers, key=lambda number: abs(number - (finding.line or 0)))
            return finding._replace(file=path, line=line, last_line=line)
    return finding


def _by_path(changes: Sequence[FileChange]) -> Mapping[str, list[FileChange]]:
    found: dict[str, list[FileChange]] = {}
    for change in changes:
        found.setdefault(change.path, []).append(change)
    return found


def recognise(findings: Sequence[Finding], known: Sequence[Finding]) -> list[Finding]:
    """Give each finding the identity of the known one that it repeats, the earliest that fits.

    No two of `findings` become one.
    """
    identified: dict[int, Finding] = {}
    distinct: dict[str, Finding] = {}
    for each in known:
        distinct.setdefault(each.fingerprint, each)
    unclaimed = list(distinct.values())
    for is_same in _SIGNS:
        for index, finding in enumerate(findings):
            twin = next((each for each in unclaimed if is_same(finding, each)), None)
            if twin and index not in identified:
                unclaimed.remove(twin)
                identified[index] = finding._replace(fingerprint=twin.fingerprint, rule=twin.rule)
    taken = {finding.fingerprint for finding in identified.values()}
    for index, finding in enumerate(findings):
        if index not in identified:
            identified[index] = _apart_from(taken, finding)
            taken.add(identified[index].fingerprint)
    return [identified[index]._replace(repeats="") for index in range(len(findings))]


def _has_the_same_code(one: Finding, other: Finding) -> bool:
    words = one.code.split()
    if not words:
        return False
    return one.file == other.file and words == other.code.split()


def _apart_from(taken: set[str], finding: Finding) -> Finding:
    name = finding.fingerprint
    if name in taken:
        name = fingerprint(finding, with_message=True)
    while name in taken:
        name = digest_json(name)
    return finding._replace(fingerprint=name)
