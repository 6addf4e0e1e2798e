"""`reviewstate check`, `gate` and `config`."""

import json
import shlex
from typing import Annotated

import typer

from reviewstate.cli.inputs import either_session
from reviewstate.cli.options import Invocation, Json, SessionArgument, SessionOption
from reviewstate.cli.output import ExitCode, say, show, show_json, table, warn
from reviewstate.cli.turns import describe_none_open, describe_open
from reviewstate.gate import commands, setup
from reviewstate.gate.check import Request, check_change
from reviewstate.gate.commands import Reviewed
from reviewstate.gate.messages import describe_tests, describe_weakened, list_outcome
from reviewstate.gate.setup import Switched
from reviewstate.model.gate import Action, Reason
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.spec import SELF
from reviewstate.util.errors import ToolError
from reviewstate.util.strings import list_names, one_line, plural

app = typer.Typer()
gate = typer.Typer(help="Turn the review gate on, and decide on what it hands over.")
config = typer.Typer(help="Show the settings in force.")
app.add_typer(gate, name="gate")
app.add_typer(config, name="config")

_NO_REVIEW = {
    Reason.UNCHANGED: "Nothing has changed.",
    Reason.NOT_NEEDED: "This change needs no review.",
}


@app.command()
def check(
    ctx: Invocation,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Review all since this, not since HEAD.")
    ] = None,
    staged: Annotated[
        bool, typer.Option("--staged", help="Review the index, not the files.")
    ] = False,
    reviewers: Annotated[
        list[str] | None,
        typer.Option(
            "--reviewer",
            metavar="NAME",
            help="Use this in place of the config's, and let it run project code. Repeatable.",
        ),
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run everything anew.")] = False,
    as_json: Json = False,
) -> None:
    """Review the current change, for pre-commit and CI. Exits 1 if it is rejected."""
    checked = check_change(ctx.obj, Request(base, staged, not no_cache), reviewers or [])
    if checked.outcome.failed:
        show(checked, as_json, "\n".join(_evidence(checked.outcome)) or None)
        raise ToolError(checked.outcome.detail)
    lines = [describe_outcome(checked.outcome)]
    if checked.outcome.blocking:
        lines.append("Fix what is listed, and check again.")
    show(checked, as_json, "\n".join(lines))
    if checked.action == Action.BLOCK:
        raise ExitCode(1)


@gate.command()
def on(
    ctx: Invocation,
    reviewers: Annotated[
        list[str] | None,
        typer.Argument(metavar="[REVIEWER]...", help="Default: the project's own tools."),
    ] = None,
    runs: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="COMMAND", help="A test command. Repeatable."),
    ] = None,
    builds: Annotated[
        list[str] | None,
        typer.Option("--build", metavar="COMMAND", help="A build, to run before the checks."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Try the reviewers, and record nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add reviewers for this project, try each, and let them run its code."""
    switched = setup.turn_on(ctx.obj, reviewers or [], runs or [], builds or [], dry_run)
    text = describe_switched_on(switched, dry_run=dry_run, has_hooks=setup.has_hooks())
    show(switched, as_json, text)


@gate.command()
def off(
    ctx: Invocation,
    reviewers: Annotated[
        list[str] | None, typer.Argument(metavar="[REVIEWER]...", help="Default: all of them.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Turn the gate off for this project, or take only some reviewers off it."""
    switched = setup.turn_off(ctx.obj, reviewers or [])
    show(switched, as_json, describe_switched_off(switched))


@gate.command("show")
def show_open(
    ctx: Invocation,
    id: SessionArgument = None,
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session's.")] = None,
    as_json: Json = False,
) -> None:
    """Show the changes here that were rejected or never reviewed, and what you can do."""
    session = either_session(id, session)
    with commands.show(ctx.obj, session) as changes:
        if as_json:
            show_json(changes)
        elif changes:
            say("\n\n".join(map(describe_open, changes)))
        else:
            say(describe_none_open(commands.sessions_with_open_changes(ctx.obj)))


@gate.command()
def review(
    ctx: Invocation,
    id: SessionArgument = None,
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session's.")] = None,
    as_json: Json = False,
) -> None:
    """Review the open changes here now, and close those that pass. Exits 1 if one stays open."""
    reviewed = commands.review(ctx.obj, either_session(id, session))
    if as_json:
        show_json(reviewed)
    elif reviewed:
        say("\n\n".join(map(describe_reviewed, reviewed)))
    else:
        say(describe_none_open(commands.sessions_with_open_changes(ctx.obj)))
    if not all(each.is_closed for each in reviewed):
        raise ExitCode(1)


@gate.command()
def waive(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Accept a session's change as it is, without a review."""
    session = either_session(id, session)
    review = commands.waive(ctx.obj, session)
    text = f"Waived the change of session {review.session}"
    if review.reason != Reason.WAIVED:
        text = (
            f"Nothing was waived: session {review.session} has no open change. "
            "To see which have: reviewstate gate show"
        )
    show(review, as_json, text)


@config.command("show")
def show_config(ctx: Invocation, as_json: Json = False) -> None:
    """Show each setting and where it came from. Exits 64 if a file has a problem."""
    settings = ctx.obj.config()
    found = {
        key: {"value": value, "source": settings.sources[key]}
        for key, value in settings.values.items()
    }
    if as_json:
        show_json(found)
    else:
        rows = [
            [k, v["source"], json.dumps(v["value"], ensure_ascii=False)] for k, v in found.items()
        ]
        table(["setting", "from", "value"], rows)
    for problem in settings.problems:
        warn(problem)
    if settings.problems:
        raise ExitCode(64)


def describe_outcome(outcome: Outcome) -> str:
    """Give the verdict, its findings, and what nobody checked."""
    if outcome.reason in _NO_REVIEW:
        return _NO_REVIEW[outcome.reason]
    if outcome.reason == Reason.NOT_COVERED and not outcome.uncovered:
        return f"Nothing was reviewed: {outcome.detail}."
    unchecked = (
        f"No reviewer checked {list_names(outcome.uncovered)}. To add one: reviewstate gate on"
    )
    if outcome.reason == Reason.NOT_COVERED:
        return "\n".join([f"Not covered. {unchecked}", *_evidence(outcome)])
    source = outcome.reviewer or "the secret scan"
    if outcome.cached:
        source += ", from the cache"
    verdict = "Passed with weakened checks" if outcome.weakened else "Passed"
    if outcome.blocking:
        verdict = f"Rejected, with {plural(len(outcome.blocking), 'finding')}"
    lines = [f"{verdict} ({source}).", list_outcome(outcome, fingerprints=True)]
    lines += _evidence(outcome)
    if outcome.uncovered:
        lines.append(unchecked)
    if outcome.passed and outcome.unchecked_by:
        lines.append(f"{list_names(outcome.unchecked_by)} did not check all of it.")
    return "\n".join(filter(None, lines))


def _evidence(outcome: Outcome) -> list[str]:
    lines = describe_tests(outcome.tests)
    if outcome.weakened:
        lines.append(describe_weakened(outcome.weakened))
    return lines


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
        result = trial.detail if trial.status == "ok" else trial.status
        lines.append(f"{trial.name}: {result} ({trial.seconds:.1f} s)")
        lines += [f"  {command}" for command in trial.commands]
    state = "would be on" if dry_run else "is on"
    lines.append(f"The gate {state} in {switched.project}, with {', '.join(switched.reviewers)}.")
    failed = shlex.join(trial.name for trial in switched.trials if trial.status != "ok")
    if failed and not dry_run:
        lines.append(f"To take off what fails: reviewstate gate off {failed}")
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
