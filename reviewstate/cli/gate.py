"""`reviewstate check`, `gate` and `config`."""

import json
from typing import Annotated

import typer

from reviewstate.cli.options import Invocation, Json, SessionOption
from reviewstate.cli.output import show, table, warn
from reviewstate.core.errors import ToolError
from reviewstate.core.text.strings import plural
from reviewstate.gate import baseline
from reviewstate.gate.outcome import Outcome, finding_json, list_findings
from reviewstate.mail.caller import require_person
from reviewstate.system import paths

app = typer.Typer()
gate = typer.Typer(help="Decide for the review gate.")
config = typer.Typer(help="The settings in force.")
app.add_typer(gate, name="gate")
app.add_typer(config, name="config")

_NO_REVIEW = {"unchanged": "Nothing has changed.", "not-needed": "This change needs no review."}


@app.command()
def check(
    ctx: Invocation,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Review all since this, not since HEAD.")
    ] = None,
    staged: Annotated[
        bool, typer.Option("--staged", help="Review the index, not the files.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Review the current change, for pre-commit and CI. Exits 1 if it is refused."""
    from reviewstate.gate.check import check as review

    root, settings = paths.workspace_root(paths.require_cwd()), ctx.obj.config()
    for problem in [] if settings.is_broken("review.reviewers") else settings.problems:
        warn(problem)
    record, outcome = review(ctx.obj.database(), settings, root, base, staged)
    if outcome.warning:
        warn(outcome.warning)
    result = {"action": record.action, "reason": record.reason, "cached": record.cached}
    details = {"findings": [*map(finding_json, outcome.findings)], "reviewer": record.reviewer}
    show(result | details, as_json, None if outcome.failed else _summary(outcome))
    if outcome.failed:
        raise ToolError(outcome.detail)
    raise typer.Exit(0 if record.action == "allow" else 1)


def _summary(outcome: Outcome) -> str:
    if outcome.reason in _NO_REVIEW:
        return _NO_REVIEW[outcome.reason]
    source = (
        f"{outcome.reviewer or 'the secret scan'}{', from the cache' if outcome.cached else ''}"
    )
    verdict = (
        f"Refused, with {plural(len(outcome.blocking), 'finding')}"
        if outcome.blocking
        else "Passed"
    )
    return f"{verdict} ({source}).\n{list_findings(outcome.findings, fingerprints=True)}".strip()


@gate.command()
def waive(ctx: Invocation, session: SessionOption = None, as_json: Json = False) -> None:
    """Accept a session's change as it is, without a review."""
    with ctx.obj.open_store() as store:
        require_person(store, "waive a review")
        review = baseline.waive(store, ctx.obj.config(), ctx.obj.session(store, session))
    show(review, as_json, f"Waived the change of session {review.session}")


@config.command("show")
def show_config(ctx: Invocation, as_json: Json = False) -> None:
    """Show each setting and where it came from. Exits 64 if a file has a problem."""
    settings = ctx.obj.config()
    found = {
        key: {"value": value, "source": settings.sources[key]}
        for key, value in settings.values.items()
    }
    if as_json:
        show(found, True, None)
    else:
        rows = [
            [k, v["source"], json.dumps(v["value"], ensure_ascii=False)] for k, v in found.items()
        ]
        table(["setting", "from", "value"], rows)
    for problem in settings.problems:
        warn(problem)
    raise typer.Exit(64 if settings.problems else 0)
