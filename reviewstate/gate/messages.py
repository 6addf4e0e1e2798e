"""How a decision is put to the agent and to the person."""

import shlex
from collections.abc import Mapping, Sequence

from reviewstate.findings.finding import Finding
from reviewstate.gate.decide import Decision, Limit, Move
from reviewstate.model.gate import (
    TEST_GROUPS,
    GateState,
    Reason,
    SuiteReport,
    Weakening,
    tests_json,
)
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.reviewers.outcome import Notice, Outcome, list_weakened
from reviewstate.reviewers.policy import Policy
from reviewstate.util.strings import byte_length, cut, list_names, one_line, plural, printable

_LIST_BYTES = 6000
_OUTPUT_BYTES = 5000
_LAST_LINES = 8


def to_agent(outcome: Outcome) -> str:
    """Say why the agent may not stop."""
    lines = [f"{MESSAGE_PREFIX} {_problem(outcome)}", outcome.where, outcome.other_causes]
    return "\n".join(filter(None, lines))


def to_person(
    decision: Decision, outcome: Outcome, state: GateState, policy: Policy, news: list[str]
) -> str:
    """Say what the person should know of a stop, which is usually nothing."""
    notices = []
    if decision.limit:
        why = explain(decision.limit, policy)
        notices.append(_gave_up(outcome, state, why, waived=decision.move == Move.WAIVE))
    elif decision.reason == Reason.UNREVIEWED:
        notices.append(
            "A change that has not passed is still open: see `reviewstate gate show`. "
            f"To accept it: {_waive(state.session)}"
        )
    elif decision.move == Move.LEAVE_OPEN and outcome.failed:
        notices.append(
            f"The change was not reviewed: {one_line(outcome.detail, 900)}\n"
            "It stays open. Once the cause is fixed: reviewstate gate review"
        )
    if outcome.weakened and decision.move != Move.SEND_BACK:
        advice = f"To read the change: reviewstate session diff {_quoted(state.session)}"
        notices.append(f"{describe_weakened(outcome.weakened)}\n{advice}")
    if outcome.warning:
        notices.append(outcome.warning)
    return "\n".join(f"{MESSAGE_PREFIX} {notice}" for notice in (*notices, *news))


def describe_weakened(weakened: Sequence[Weakening]) -> str:
    """Tell the person what a change hides from its checks, how, and why."""
    lines = ["The change weakens its own checks. As they were, they find:", list_weakened(weakened)]
    for answer in dict.fromkeys(each.answer for each in weakened if each.answer):
        lines.append(f"The agent says: {one_line(answer, 600)}")
    return "\n".join(lines)


def describe_tests(reports: Sequence[SuiteReport]) -> list[str]:
    """Say in a line for each kind what a change did to the tests."""
    total = tests_json(reports)
    if total is None:
        return []
    lines = [f"{plural(total['passed'], 'test')} passed."]
    if total["partial"]:
        lines = ["Only the tests that had broken were run again."]
    for kind, label in TEST_GROUPS.items():
        if total[kind]:
            lines.append(f"{label}: {list_names(total[kind], 10)}")
    return lines


def uncovered(outcome: Outcome) -> list[Notice]:
    """Say which code no reviewer took, if there is any."""
    if not outcome.uncovered:
        return []
    text = (
        f"No reviewer checked {list_names(outcome.uncovered)}. To add one for this project, "
        "run `reviewstate gate on`. This is said once in a session."
    )
    return [Notice("not covered", text)]


def explain(limit: Limit, policy: Policy) -> str:
    """Put a limit into words that can follow "because"."""
    match limit:
        case Limit.TURNS:
            return f"the same findings came back for {plural(policy.turn_budget, 'turn')}"
        case Limit.ERRORS:
            return "the review failed twice in a row"
        case Limit.BLOCKS:
            return "it was sent back as often in a row as is allowed"


def list_outcome(outcome: Outcome, fingerprints: bool = False) -> str:
    """List the findings of each reviewer. The room that one does not need goes to the others."""
    if not outcome.parts:
        return list_findings(outcome.findings, fingerprints)
    lists = {}
    room = _LIST_BYTES
    by_length = sorted(outcome.parts, key=lambda part: len(list_findings(part.findings)))
    for done, part in enumerate(by_length):
        share = room // (len(by_length) - done)
        lists[part.reviewer] = list_findings(part.findings, fingerprints, share)
        room -= byte_length(lists[part.reviewer])
    return "\n".join(f"From {part.reviewer}:\n{lists[part.reviewer]}" for part in outcome.parts)


def list_findings(
    findings: Sequence[Finding], fingerprints: bool = False, room: int = _LIST_BYTES
) -> str:
    """List as many findings as fit into `room` bytes, the blocking ones first."""
    items: list[str] = []
    for finding in sorted(findings, key=lambda each: not each.blocks):
        item = _item(finding, fingerprints)
        if not items:
            item = _without_middle(item, room)
        elif byte_length(item) >= room:
            break
        room -= byte_length(item) + 1
        items.append(item)
    if len(items) < len(findings):
        items.append(f"... and {len(findings) - len(items):,} more.")
    return "\n".join(items)


def _without_middle(text: str, room: int) -> str:
    """Shorten a check's output. Its start names the command, and its end has the cause."""
    data = text.encode()
    if len(data) <= room:
        return text
    kept = data[: room // 4] + b"\n...\n" + data[-(3 * room // 4) :]
    return kept.decode(errors="ignore")


def list_for_person(
    findings: Sequence[Finding], objections: Mapping[str, str], most: int = 10
) -> str:
    """List findings briefly, with their ids and what the agent said to each."""
    items = []
    said = set()
    for finding in findings[:most]:
        brief = finding._replace(message=end_of_output(finding.message))
        items.append(_item(brief, with_fingerprint=True))
        objection = objections.get(finding.fingerprint)
        if objection in said:
            items.append("    The agent says the same of this one.")
        elif objection:
            items.append(f"    The agent says: {one_line(objection, 600)}")
            said.add(objection)
    if len(findings) > most:
        items.append(f"... and {len(findings) - most:,} more.")
    return "\n".join(items)


def end_of_output(message: str) -> str:
    """Shorten a check's failure for a person: to its headline, and its last lines of output."""
    headline, *output = message.split("\n")
    return "\n".join([headline, *output[-_LAST_LINES:]])


def _item(finding: Finding, with_fingerprint: bool) -> str:
    title = f"{finding.place} {finding.rule}".strip()
    if not finding.blocks:
        title += f" ({finding.severity}, optional)"
    text = one_line(f"{title}: {finding.message}", 700)
    if not finding.file:  # the output of a check, such as a traceback
        text = cut(f"{one_line(title)}: {printable(finding.message)}", _OUTPUT_BYTES)
    if with_fingerprint:
        text = f"{finding.id} {text}"
    if finding.code:
        text += f"\n    {one_line(finding.code, 160)}"
    return f"- {text}"


def _problem(outcome: Outcome) -> str:
    if outcome.failed:
        return (
            f"Your change could not be reviewed: {outcome.detail}\n"
            "If your change is the cause, fix that. Otherwise tell the user, and finish again."
        )
    if outcome.reason == Reason.WEAKENED:
        return (
            "Your change passes only because it also changes its checks. As they were, they find:\n"
            f"{list_weakened(outcome.weakened)}\n"
            "If that is a fault in the code, fix the code and restore the check. If the new "
            "behaviour is meant, keep your change and say why in your answer. Then finish again: "
            "you will not be asked twice, and the user will see this list with your answer."
        )
    if outcome.reason == Reason.SELF_REVIEW:
        return outcome.detail
    count = plural(len(outcome.blocking), "blocking finding")
    advice = "Fix them, then finish again. If one is wrong"
    if len(outcome.blocking) == 1:
        advice = "Fix it, then finish again. If it is wrong"
    return (
        f"The review of your change ({outcome.reviewer or 'secret scan'}) has {count}:\n"
        f"{list_outcome(outcome)}\n"
        f"{advice}, say why: it will go to the user."
    )


def _gave_up(outcome: Outcome, state: GateState, why: str, waived: bool) -> str:
    standing = "It is waived by policy" if waived else "The change stays open for you"
    lines = [f"The review gate let the agent stop, because {why}. {standing}."]
    if outcome.where:
        lines.append(outcome.where)
    if outcome.failed:
        lines.append(outcome.detail)
    if outcome.blocking:
        lines.append(list_for_person(outcome.blocking, dict(state.objections)))
        lines.append("To dismiss a finding: reviewstate ledger dismiss FINGERPRINT --reason TEXT")
    if not waived:
        lines.append("To read the change: reviewstate gate show")
        lines.append(f"To accept the change as it is: {_waive(state.session)}")
    return "\n".join(lines)


def _waive(session: str) -> str:
    return f"reviewstate gate waive --session {_quoted(session)}"


def _quoted(session: str) -> str:
    return shlex.quote(one_line(session))
