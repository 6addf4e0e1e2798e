"""From an event to a written response, whatever fails on the way."""

import os
from collections.abc import Callable

from reviewstate.config import paths
from reviewstate.config.load import Config, UntrustedError, is_excluded, load_config, refuse_inside
from reviewstate.hooks.call import DEADLINES, HookCall, HookResponse
from reviewstate.hooks.events import HANDLERS
from reviewstate.hosts.base import Host
from reviewstate.hosts.events import Event, EventKind
from reviewstate.hosts.waker import NUDGE
from reviewstate.mail.delivery import showing
from reviewstate.mail.runs import MISSED_STOP
from reviewstate.mail.wake import notify_in_background, wake
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.util.errors import Error, describe
from reviewstate.util.strings import one_line

Write = Callable[[HookResponse], None]

# The events whose failure is only logged.
_SILENT = (
    EventKind.END,
    EventKind.INTERRUPT,
    EventKind.IDLE,
    EventKind.FAILURE,
    EventKind.PERMISSION,
)
_MAY_NEED_THE_PERSON = (*_SILENT, EventKind.STOP)


def handle(host: Host, event: Event, database: str, config_path: str, write: Write) -> None:
    """Run the event's handler, and call `write` at most once. A failure is logged and told."""
    directory = _directory_of(event)
    root = paths.workspace_root(directory)
    config = load_config(root, config_path)
    written = False
    try:
        excluded = is_excluded(config, directory)
        if not excluded or paths.is_inside(config.path, root):
            _check_trust(root, database, config)
        if excluded:
            return
        with Store(database, timeout=DEADLINES[event.kind].database, cumulative=True) as store:
            call = HookCall(store, config, host, event, root)
            response = _respond(call)
            with showing(store, list(response.shown)):
                written = True
                write(response)
            wake(store, config, call.sent)
        if event.kind in _MAY_NEED_THE_PERSON:
            notify_in_background(database, config)
    except Exception as error:
        if written:
            failures.record(database, event.name, event.session, error)
            return
        response = _after_failure(config, event, root, error)
        # The log lies beside the database, so it would be written where the repository chose.
        is_planted = isinstance(error, UntrustedError) and paths.is_inside(database, root)
        if not is_planted:
            _log_failure(database, event, error, is_blocked=bool(response.block))
        write(response)


def wait(host: Host, event: Event, database: str, config_path: str) -> bool:
    """Stay beside the session, and return True once it has mail to wake for."""
    from reviewstate.mail.waiter import wait_for_mail

    directory = _directory_of(event)
    config = load_config(paths.workspace_root(directory), config_path)
    if not config.mail.wake or is_excluded(config, directory):
        return False
    agent = host.events.agent().process
    if not host.waker.can_wait(agent):
        return False
    starting = event.kind is not EventKind.STOP
    with Store(database) as store:
        return wait_for_mail(store, config, event.session, agent=agent, starting=starting)


def wake_with_mail(host: Host, event: Event, database: str, config_path: str) -> None:
    """Do what the prompt's hook would, and start the turn with what that has to say."""
    posted = False

    def post(response: HookResponse) -> None:
        nonlocal posted
        host.waker.post(event.session, f"{NUDGE}\n\n{response.context or ''}".strip())
        posted = True

    event = event._replace(name="wake", turn=None, cleared=False)
    prompt = event._replace(kind=EventKind.PROMPT, prompt=NUDGE, by_person=False)
    handle(host, prompt, database, config_path, post)
    if not posted:
        interrupt = event._replace(kind=EventKind.INTERRUPT)
        handle(host, interrupt, database, config_path, lambda _: None)


def _directory_of(event: Event) -> str:
    return event.cwd or paths.cwd() or "/"


def _respond(call: HookCall) -> HookResponse:
    with call.store.read() as tx:
        session = tx.sessions.find(call.session)
    if session and session.state == "deleted":
        return HookResponse()
    response = HANDLERS[call.event.kind](call).noting(*call.notices)
    if call.event.kind in (EventKind.START, EventKind.STOP):
        for problem in call.config.problems[:3]:
            response = response.noting(f"{MESSAGE_PREFIX} {one_line(problem, 400)}")
    return response


def _check_trust(root: str, database: str, config: Config) -> None:
    """Refuse a store or a config that the repository supplies, if there is a gate to evade."""
    try:
        refuse_inside(root, database, config.path)
    except UntrustedError:
        # A planted config would say that the gate is off, so the usual one is asked too.
        usual = os.path.join(paths.user_directory("config"), "config.toml")
        if config.gate_is_on or load_config(path=usual).gate_is_on:
            raise


def _log_failure(database: str, event: Event, error: Exception, is_blocked: bool) -> None:
    if event.kind is not EventKind.STOP:
        failures.record(database, event.name, event.session, error)
        return
    during = event.name if is_blocked else MISSED_STOP
    failures.record(database, during, event.session, error)
    failures.note_missed(database, event.session)


def _after_failure(config: Config, event: Event, root: str, error: Exception) -> HookResponse:
    """Tell the person, and block a stop whose change the gate should have seen."""
    from reviewstate.reviewers.policy import policy_of

    cause = one_line(describe(error), 600)
    if event.kind in _SILENT:
        return HookResponse()
    notice = f"{MESSAGE_PREFIX} The {event.name} hook gave up, and will catch up later: {cause}"
    gated = config.gate_is_on and policy_of(config).internal_error == "block"
    if isinstance(error, UntrustedError):
        notice = f"{MESSAGE_PREFIX} Nothing is recorded or reviewed here: {cause}"
        gated = True
    # With no store to count in, the host's own flag is what keeps this to one block.
    is_first_stop = event.kind is EventKind.STOP and not event.continued
    if not (is_first_stop and gated and _may_have_changed(root)):
        return HookResponse(notice=notice)
    reason = (
        f"{MESSAGE_PREFIX} Your change could not be reviewed: {cause}\n"
        "Tell the user, and finish again."
    )
    return HookResponse(block=reason, notice=notice)


def _may_have_changed(root: str) -> bool:
    from reviewstate.vcs.snapshots import take_for_review

    try:
        if not paths.is_checkout(root):
            return True
        return bool(take_for_review(root, {}, filtered=False).files)
    except (Error, OSError):
        return True
