"""The order in which reviewers work: builds first, and then the tools side by side."""

import contextlib
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence

from reviewstate.reviewers.consultation import REVIEWER_ERRORS, Consultation, ReviewerReply
from reviewstate.store.database import Store

# By the reviewer's name: its reply, or what went wrong with it.
Replies = dict[str, ReviewerReply | Exception]


def consult(store: Store, consultations: Sequence[Consultation]) -> Replies:
    """Get each reviewer's reply. After a broken build, the exit-code commands have none."""
    builds = [each for each in consultations if each.reviewer.builds]
    others = [each for each in consultations if not each.reviewer.builds]
    replies = _build(builds, others)
    # Commands may share a port or a build folder, so they keep their order.
    commands = [each for each in others if each.reviewer.format == "exit-code"]
    lanes = [[each] for each in others if each not in commands]
    is_broken = any(isinstance(each, Exception) or each.answer.blocks for each in replies.values())
    if commands and not is_broken:
        lanes.insert(0, commands)  # likely to take the longest
    replies |= _side_by_side(store, lanes)
    for reply in replies.values():
        if isinstance(reply, Exception) and not isinstance(reply, REVIEWER_ERRORS):
            raise reply
    return replies


def _build(builds: list[Consultation], others: list[Consultation]) -> Replies:
    """Run the builds. A cached pass does not show that their output is this tree's."""
    if builds and not all(each.has_passed() for each in others):
        for build in builds:
            build.job = build.job._replace(use_cache=False)
    replies = _in_turn(builds)
    for build in builds:
        build.job.tree.workspace.forget_ignored()
    return replies


def _in_turn(lane: list[Consultation]) -> Replies:
    replies: Replies = {}
    for consultation in lane:
        try:
            replies[consultation.reviewer.name] = consultation.reply()
        except Exception as error:  # one that is no reviewer's is raised once all have ended
            replies[consultation.reviewer.name] = error
    return replies


def _side_by_side(store: Store, lanes: list[list[Consultation]]) -> Replies:
    """Work through the lanes, with at most one under way for each core."""
    workers = min(len(lanes), os.cpu_count() or 1)
    if workers <= 1:
        return _in_turn([each for lane in lanes for each in lane])
    waiting = deque(lanes)
    replies: Replies = {}

    def work() -> None:
        with contextlib.suppress(IndexError):
            while True:
                replies.update(_in_turn(waiting.popleft()))

    # Daemons do not hold up a Ctrl-C, and each tool's watchdog ends it when we exit.
    threads = [threading.Thread(target=work, daemon=True) for _ in range(workers)]
    with _suspending_between_transactions(store):
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    return replies


@contextlib.contextmanager
def _suspending_between_transactions(store: Store) -> Iterator[None]:
    """Ctrl-Z stops all threads, and one that held the write lock would stall every agent."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def suspend(*_: object) -> None:
        with store.turn:
            signal.signal(signal.SIGTSTP, before)
            signal.raise_signal(signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, suspend)

    before = signal.signal(signal.SIGTSTP, suspend)
    try:
        yield
    finally:
        signal.signal(signal.SIGTSTP, before)
