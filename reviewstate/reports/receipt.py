"""`receipt`: how a branch was made and what checked it, as Markdown for a pull request."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.gate.check import Request, check_change
from reviewstate.model.gate import TEST_GROUPS, Weakening, tests_json
from reviewstate.model.records import Session
from reviewstate.model.transcripts import task_in
from reviewstate.model.turns import Turn
from reviewstate.reviewers.outcome import Outcome, names_in
from reviewstate.reviewers.spec import gives_verdict
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns.blame import Authorship, authorship
from reviewstate.turns.explain import is_agreement
from reviewstate.util.errors import InputError
from reviewstate.util.markdown import code, inline
from reviewstate.util.strings import one_line, plural
from reviewstate.vcs.commits import usual_base
from reviewstate.vcs.git import Git

_MOST_PROMPTS = 6
_MOST_NAMES = 4
_MOST_FINDINGS = 3
_LONGEST_QUOTE = 300


class _Contributor(NamedTuple):
    """A session whose lines are in the branch."""

    session: Session
    models: list[str]
    prompts: list[str]
    answers: dict[tuple[str, str], str]


def receipt(context: Context, base: str | None) -> str:
    """Write the receipt for the commits since a base."""
    root = paths.workspace_root(paths.require_cwd())
    if not paths.is_checkout(root):
        raise InputError(f"{root} is not in a git repository, so it has no branch")
    git = Git(root, fetching=True)
    base = base or usual_base(git)
    if base is None:
        raise InputError("there is no main or master to compare with: give --base")
    head, target = git.commit("HEAD"), git.commit(base)
    parted = git.merge_base(head, target) if head and target else None
    if head is None or parted is None:
        raise InputError(f"--base {base} is no commit that shares history with HEAD")
    if parted == head:
        raise InputError(f"this branch has no commit that {base} lacks: commit, or give --base")

    with context.open_store() as store:
        authors = authorship(store, root, parted, head)
        contributors = _contributors(store, authors)
    scope = f"{code(parted[:10])}..{code(head[:10])}"
    if git.words("status", "--porcelain", "--untracked-files=no"):
        scope += ", with changes that are not committed"
    sections = [
        "## How this change was made",
        _asked(contributors),
        _written(contributors, authors),
        *_checked(context, parted, scope, contributors),
        _trailers(contributors),
    ]
    text = "\n\n".join(filter(None, sections)) + "\n"
    return text.replace(os.path.expanduser("~") + "/", "~/")


def _contributors(store: Store, authors: Authorship) -> list[_Contributor]:
    """Describe the sessions that wrote lines, in the order in which they began."""
    lines = authors.certain + authors.uncertain
    by_session: dict[str, list[Turn]] = {}
    for turn in sorted(lines, key=lambda turn: turn.started_at):
        by_session.setdefault(turn.session, []).append(turn)
    # The turns that wrote most say best what was asked.
    telling = {turn for turn, _ in lines.most_common(_MOST_PROMPTS)}
    with store.read() as tx:
        return [_contributor(tx, turns, telling) for turns in by_session.values()]


def _contributor(tx: Transaction, turns: Sequence[Turn], telling: set[Turn]) -> _Contributor:
    session = tx.sessions.show(turns[0].session)
    all_turns = tx.overview.turns(session.id)
    edits = [*tx.turns.edits(session.id), *tx.turns.imported_edits(session.id)]
    with_edits = {edit.turn for edit in edits}
    prompts = [_request_behind(turn, all_turns, with_edits) for turn in turns if turn in telling]
    models = Counter(
        response.model
        for response in tx.usage.responses(session.id)
        if any(turn.started_at <= response.at <= (turn.ended_at or response.at) for turn in turns)
    )
    names = [model for model, _ in models.most_common()] or [session.model]
    weakened = [each for review in tx.gates.reviews(session.id)[::-1] for each in review.weakened]
    answers = {_identity(each): each.answer for each in weakened if each.answer}
    return _Contributor(session, list(filter(None, names)), list(filter(None, prompts)), answers)


def _request_behind(turn: Turn, turns: Sequence[Turn], with_edits: set[int]) -> str:
    """Pick the fullest prompt of the talk that led to a turn. The last is often only a "yes"."""
    prompts: list[str] = []
    for each in reversed([each for each in turns if each.number <= turn.number]):
        if prompts and each.number in with_edits:
            break
        if task_in(each.prompt) and not is_agreement(each.prompt):
            prompts.append(task_in(each.prompt))
    return max(prompts, key=lambda prompt: len(prompt[:_LONGEST_QUOTE]), default=turn.prompt)


def _asked(contributors: Sequence[_Contributor]) -> str:
    prompts = dict.fromkeys(_quote(prompt) for each in contributors for prompt in each.prompts)
    return _section("What was asked", [f"“{prompt}”" for prompt in prompts])


def _written(contributors: Sequence[_Contributor], authors: Authorship) -> str:
    by_agent: dict[str, set[str]] = {}
    for each in contributors:
        agent = code(each.session.host or "an agent")
        if each.models:
            agent += f" with {', '.join(map(code, each.models))}"
        by_agent.setdefault(agent, set()).add(each.session.id)
    items = []
    for agent, sessions in by_agent.items():
        certain = sum(n for turn, n in authors.certain.items() if turn.session in sessions)
        uncertain = sum(n for turn, n in authors.uncertain.items() if turn.session in sessions)
        count = _count_of_lines(certain, uncertain)
        items.append(f"{agent}, in {plural(len(sessions), 'session')}: {count}")
    unknown = authors.added - authors.certain.total() - authors.uncertain.total()
    if unknown:
        items.append(f"No recorded session: {unknown:,}")
    return _section(f"Who wrote the {plural(authors.added, 'added line')}", items)


def _count_of_lines(certain: int, uncertain: int) -> str:
    if not uncertain:
        return f"{certain:,}"
    if not certain:
        return f"perhaps {uncertain:,}"
    return f"{certain:,}, and perhaps {uncertain:,} more"


def _checked(
    context: Context, base: str, scope: str, contributors: Sequence[_Contributor]
) -> list[str]:
    config = context.config()
    config.require("review.reviewers")
    if all(gives_verdict(config, name) for name in config.review.reviewers):
        return [_section("Checks", ["None ran: no tool is set up to check this project."])]
    outcome = check_change(context, Request(base, tools_only=True)).outcome
    answers = {key: answer for each in contributors for key, answer in each.answers.items()}
    weakened = [_weakened(each, answers.get(_identity(each))) for each in outcome.weakened]
    return [
        _section(f"Checks of {scope}", [*_verdict(outcome), *_tests(outcome), *_gaps(outcome)]),
        _section("Checks that this change weakens", weakened),
    ]


def _verdict(outcome: Outcome) -> list[str]:
    tools = ", ".join(map(code, names_in(outcome.reviewer)))
    if outcome.blocking:
        findings = [
            _quote(f"{each.place} {each.rule}: {each.message}")
            for each in outcome.blocking[:_MOST_FINDINGS]
        ]
        return [f"**{plural(len(outcome.blocking), 'new finding')}** from {tools}", *findings]
    if outcome.failed:
        return [f"**Not completed:** {_quote(outcome.detail)}"]
    if not outcome.passed:
        return ["No tool checked anything in this change."]
    if outcome.weakened:
        return [f"Nothing new from {tools}, but only with the weakened checks below"]
    return [f"Nothing new from {tools}"]


def _tests(outcome: Outcome) -> list[str]:
    total = tests_json(outcome.tests)
    if total is None:
        return ["No results of single tests were seen."]
    items = [f"{plural(total['passed'], 'test')} passed"]
    for group, label in TEST_GROUPS.items():
        if total[group]:
            items.append(f"{label}: {_names(total[group])}")
    return items


def _gaps(outcome: Outcome) -> list[str]:
    items = []
    if outcome.uncovered:
        items.append(f"No check covered {_names(outcome.uncovered)}")
    if outcome.unchecked_by:
        items.append(f"Did not check all of it: {_names(outcome.unchecked_by)}")
    return items


def _weakened(weakening: Weakening, answer: str | None) -> str:
    said = f"The agent said: “{_quote(answer)}”" if answer else "No answer is recorded."
    return f"{_quote(weakening.what)} ({_quote(weakening.how)}). {said}"


def _identity(weakening: Weakening) -> tuple[str, str]:
    """Tell one weakened check from another, wherever later edits have moved its line."""
    return weakening.reviewer, re.sub(r":\d+", "", weakening.what).partition(": ")[0]


def _trailers(contributors: Sequence[_Contributor]) -> str:
    agents = []
    for each in contributors:
        host = each.session.host or "agent"
        agents += [f"{host}:{model}" for model in each.models] or [host]
    plain = (re.sub(r"[^\w:./-]", "-", agent) for agent in dict.fromkeys(agents))
    return "\n".join(f"Assisted-by: {agent}" for agent in plain)


def _section(title: str, items: Sequence[str]) -> str:
    if not items:
        return ""
    return "\n".join([f"**{title}**", "", *(f"- {item}" for item in items)])


def _quote(text: str) -> str:
    return inline(one_line(redact(text), _LONGEST_QUOTE))


def _names(names: Sequence[str]) -> str:
    shown = ", ".join(code(one_line(redact(name), 120)) for name in names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        return f"{shown} and {len(names) - _MOST_NAMES:,} more"
    return shown
