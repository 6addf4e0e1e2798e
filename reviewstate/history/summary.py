"""What one session did: its task, files, commits, gate result, tokens and last answer."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate import hosts
from reviewstate.core.records import Session, as_json
from reviewstate.core.review.state import Reason
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.strings import one_line
from reviewstate.core.turns.records import Commit, Turn
from reviewstate.core.usage import Tokens
from reviewstate.gate.open_changes import is_settled
from reviewstate.history.changed_files import ChangedFile, changed_files, unrecorded_edits
from reviewstate.history.gate_result import GateResult, gate_result, nothing_left
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction


class Summary(NamedTuple):
    """A session and its work."""

    session: Session
    running: bool
    task: str
    branch: str | None
    files: list[ChangedFile]
    commits: list[Commit]
    gate: GateResult | None
    # With those of its subagents.
    tokens: Tokens
    last_answer: str | None
    resume_command: str | None

    def to_json(self) -> Object:
        """Return the session with its work, as commands print it."""
        return {
            **self.session.to_json(),
            "running": self.running,
            "task": self.task,
            "branch": self.branch,
            "files": [file.path for file in self.files],
            "commits": [
                {"id": commit.id, "subject": commit.subject, "turn": commit.turn}
                for commit in self.commits
            ],
            "gate": as_json(self.gate),
            "usage": self.tokens._asdict(),
            "last_answer": self.last_answer,
            "resume_command": self.resume_command,
        }


def summarise(store: Store, session: Session) -> Summary:
    """Read what a session did from the record, without a hand-over that is settled by now."""
    with store.read() as tx:
        summary = _as_recorded(tx, session)
    gate = summary.gate
    if gate and gate.result == Reason.HANDED_OVER and is_settled(store, session.id):
        return summary._replace(gate=nothing_left(gate.at))
    return summary


def _as_recorded(tx: Transaction, session: Session) -> Summary:
    all_turns = tx.overview.turns(session.id)
    all_edits = tx.turns.edits(session.id)
    turns = [turn for turn in all_turns if turn.undoes is None]
    numbers = {turn.number for turn in turns}
    edits = [edit for edit in all_edits if edit.turn in numbers]
    unrecorded = unrecorded_edits(tx, session)
    reviews = tx.gates.reviews(session.id)[::-1]
    branches = [turn.branch for turn in turns if turn.branch]
    return Summary(
        session=session,
        running=tx.presence.running(session.id) is not None,
        task=_task(session, turns),
        branch=session.branch or next(reversed(branches), None),
        files=changed_files(session, all_turns, all_edits, unrecorded),
        commits=tx.overview.commits(session.id),
        gate=gate_result(reviews, turns, edits, [edit.at for edit in unrecorded]),
        tokens=tx.usage.of_session(session.id),
        last_answer=tx.overview.last_answer(session.id),
        resume_command=resume_command(session),
    )


def resume_command(session: Session) -> str | None:
    """Return the shell command that takes the conversation up again, from any directory."""
    if session.parent or session.host is None or session.host not in hosts.NAMES:
        return None
    resume_id = session.resume_ids.get(session.host)
    # The host would take an id that starts with a dash for an option.
    if not isinstance(resume_id, str) or not resume_id or resume_id.startswith("-"):
        return None
    command = shlex.join([*hosts.load_host(session.host).resume, resume_id])
    places = [place for place in (session.cwd, session.project) if place and os.path.isabs(place)]
    if not places:
        return command
    # A worktree or a subdirectory may have been removed since.
    directory = next(filter(os.path.isdir, places), places[0])
    return f"cd {shlex.quote(directory)} && {command}"


def _task(session: Session, turns: Sequence[Turn]) -> str:
    candidates = [session.title, session.brief, *(turn.prompt for turn in turns)]
    return one_line(next(filter(None, candidates), ""))
