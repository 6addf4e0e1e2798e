"""Telling which earlier finding a verdict repeats, though it names the rule differently."""

from collections.abc import Callable, Sequence

from reviewstate.core.hashing import digest_json
from reviewstate.core.review.findings import Finding, fingerprint

# From the surest sign to the weakest.
_SIGNS: tuple[Callable[[Finding, Finding], bool], ...] = (
    lambda new, known: new.repeats == known.id,
    lambda new, known: (new.fingerprint, new.message) == (known.fingerprint, known.message),
    lambda new, known: new.fingerprint == known.fingerprint,
    lambda new, known: _has_the_same_code(new, known) and new.weight <= known.weight,
)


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
    return one.file == other.file and one.code.split() == other.code.split() != []


def _apart_from(taken: set[str], finding: Finding) -> Finding:
    name = finding.fingerprint
    if name in taken:
        name = fingerprint(finding, with_message=True)
    while name in taken:
        name = digest_json(name)
    return finding._replace(fingerprint=name)
