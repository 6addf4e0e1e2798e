"""What the agent says when it is sent back and leaves a finding as it is."""

from collections.abc import Sequence

from reviewstate.findings.finding import Finding, from_log
from reviewstate.model.gate import GateState, Reason
from reviewstate.model.turns import FileEdit
from reviewstate.reviewers.tree import Tree
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.util.strings import cut

# Among the objections, the agent's answer to why its change weakens a check is under this key.
EXPLANATION = "weakened"
_KEPT_TEXT = 1000


def objections(
    store: Store, state: GateState, edits: Sequence[FileEdit], tree: Tree, answer: str
) -> dict[str, str]:
    """Return the session's objections by fingerprint.

    The agent's `answer` counts as its objection to each blocking finding that it left untouched.
    """
    found = dict(state.objections)
    if not state.blocks:
        return found
    with store.read() as tx:
        last = tx.gates.reviews(state.session, 1)
    if not last:
        return found
    edited = {edit.path for edit in edits if edit.at > last[0].at}
    said = cut(redact(answer.strip()[: 8 * _KEPT_TEXT]), _KEPT_TEXT, "…")
    if last[0].reason == Reason.WEAKENED:
        found[EXPLANATION] = said
    if not said:
        return found
    for finding in map(from_log, last[0].findings):
        if not finding.blocks:
            continue
        if not _is_untouched(finding, edited, tree):
            found.pop(finding.fingerprint, None)
        elif len(said) >= len(found.get(finding.fingerprint, "")) // 2:
            # A reason is not to be lost to a later "As I said."
            found[finding.fingerprint] = said
    return found


def _is_untouched(finding: Finding, edited: set[str], tree: Tree) -> bool:
    if not finding.file:
        return not edited
    return finding.file not in edited or (bool(finding.code) and tree.still_has(finding))
