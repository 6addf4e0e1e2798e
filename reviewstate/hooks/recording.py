"""Keeping the record of turns from a hook, within the time that the host allows."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from reviewstate.config import paths
from reviewstate.hooks.call import HookCall
from reviewstate.hosts.events import EventKind
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.store import failures
from reviewstate.util.errors import StoreError, describe
from reviewstate.util.strings import one_line

if TYPE_CHECKING:
    from reviewstate.turns.recorder import Recorder


def recorder_for(call: HookCall) -> "Recorder | None":
    """Return the session's recorder, or None where nothing can be recorded."""
    config = call.config
    if not (config.gate_is_on or config.projects or config.records_turns):
        return None
    if not (config.gate_is_on or config.projects or paths.is_checkout(call.root)):
        with call.store.read() as tx:
            if not tx.turns.baselines(call.session):
                return None
    from reviewstate.turns.recorder import Recorder

    return Recorder(call.store, config, call.session, call.root, call.has_transcript)


def attempt(call: HookCall, recorder: "Recorder", step: Callable[[], None]) -> Exception | None:
    """Run a step of recording. With the gate on, return its failure; without, store a gap."""
    is_gated = recorder.is_gated
    seconds = call.deadlines.recording
    try:
        with within(None if is_gated else seconds):
            step()
    except OutOfTime:
        # The other hooks have little time, and leave the turn to the next hook or command.
        if call.event.kind in (EventKind.PROMPT, EventKind.STOP):
            _give_up(call, recorder, f"looking at this checkout took over {seconds:g} seconds")
    except StoreError:
        raise
    except Exception as error:
        if is_gated:
            return error
        if _give_up(call, recorder, one_line(describe(error), 400)):
            failures.record(call.store.path, "turn record", "", error)
    return None


def _give_up(call: HookCall, recorder: "Recorder", cause: str) -> bool:
    """Store a gap in place of this turn. Return True the first time, when the person is told."""
    from reviewstate.turns.record import record_gap

    prompt = call.event.prompt if call.event.kind is EventKind.PROMPT else None
    with call.store.transaction() as tx:
        record_gap(tx, recorder, cause, prompt)
        is_news = tx.notices.is_new(call.session, "not recorded")
    if is_news:
        call.notices.append(
            f"{MESSAGE_PREFIX} This turn is not recorded for undo and blame: {cause}. "
            "To stop trying, set `turns.record = false`. This is said once in a session."
        )
    return is_news


class OutOfTime(BaseException):
    """Like an interrupt, it passes the handlers of errors on its way."""


@contextlib.contextmanager
def within(seconds: float | None) -> Iterator[None]:
    """Raise `OutOfTime` in the block after so long, or with None never. For the main thread."""
    if seconds is None:
        yield
        return

    def ring(*_: object) -> None:
        raise OutOfTime

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
