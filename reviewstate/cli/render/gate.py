"""Printing a review's outcome, and what turning the gate on did."""

import shlex

from reviewstate.core.review.outcome import Outcome
from reviewstate.core.review.state import Reason
from reviewstate.core.text.strings import list_names, one_line, plural
from reviewstate.gate.messages import list_findings
from reviewstate.gate.on_request import Reviewed
from reviewstate.reviewers.spec import SELF
from reviewstate.upkeep.switch import Switched

_NO_REVIEW = {
    Reason.UNCHANGED: "Nothing has changed.",
    Reason.NOT_NEEDED: "This change needs no review.",
}


def describe_outcome(outcome: Outcome) -> str:
    """Give the verdict, its findings, and what nobody checked."""
    if outcome.reason in _NO_REVIEW:
        return _NO_REVIEW[outcome.reason]
    if outcome.reason == Reason.NOT_COVERED and not outcome.uncovered:
        return f"Nothing was reviewed: {outcome.detail}."
    unchecked = f"No reviewer checked {list_names(outcome.uncovered)}."
    if outcome.reason == Reason.NOT_COVERED:
        return f"Not covered. {unchecked}"
    source = outcome.reviewer or "the secret scan"
    if outcome.cached:
        source += ", from the cache"
    verdict = "Passed"
    if outcome.blocking:
        verdict = f"Refused, with {plural(len(outcome.blocking), 'finding')}"
    lines = [f"{verdict} ({source}).", list_findings(outcome.findings, fingerprints=True)]
    if outcome.uncovered:
        lines.append(unchecked)
    if outcome.passed and outcome.unchecked_by:
        lines.append(f"{list_names(outcome.unchecked_by)} did not check all of it.")
    return "\n".join(filter(None, lines))


def describe_reviewed(reviewed: Reviewed) -> str:
    """Say whether an open change is closed now, and why."""
    name = one_line(reviewed.name or reviewed.session)
    outcome = reviewed.outcome
    if reviewed.is_closed:
        return f"The change of {name} is closed. {describe_outcome(outcome)}"
    if outcome.blocking:
        return f"The change of {name} stays open. {describe_outcome(outcome)}"
    return f"The change of {name} stays open: {_why_open(outcome)}"


def _why_open(outcome: Outcome) -> str:
    if outcome.failed or not outcome.unchecked_by:
        return outcome.detail
    if SELF in outcome.unchecked_by:
        return "its own agent has yet to pass it. Let that go on, or see `reviewstate gate show`."
    return f"{list_names(outcome.unchecked_by)} did not check all of it."


def describe_switched_on(switched: Switched, *, dry_run: bool, has_hooks: bool) -> str:
    """Say how each reviewer's trial went, and what is left to do."""
    lines = []
    for trial in switched.trials:
        lines.append(f"{trial.name}: {trial.detail if trial.status == 'ok' else trial.status}")
        lines += [f"  {command}" for command in trial.commands]
    state = "would be on" if dry_run else "is on"
    lines.append(f"The gate {state} in {switched.project}, with {', '.join(switched.reviewers)}.")
    failed = shlex.join(trial.name for trial in switched.trials if trial.status != "ok")
    if failed and not dry_run:
        lines.append(f"Fix what does not work, or take it off: reviewstate gate off {failed}")
    if switched.lacks_command:
        lines.append(
            'None of these runs your tests. To add them: reviewstate gate on --run "COMMAND"'
        )
    if not has_hooks:
        lines.append("No agent is connected yet: run `reviewstate install`.")
    return "\n".join(lines)


def describe_switched_off(switched: Switched) -> str:
    """Say which reviewers are left."""
    if switched.reviewers:
        return f"The gate stays on in {switched.project}, with {', '.join(switched.reviewers)}."
    return f"The gate is off in {switched.project}."
