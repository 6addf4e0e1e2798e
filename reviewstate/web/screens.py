"""What the home, session, search and usage screens show. Each returns its template's values."""

import contextlib
import heapq
import math
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from reviewstate import hosts
from reviewstate.attention.queue import blind_spots, needs_you
from reviewstate.context import Context
from reviewstate.model.gate import Reason
from reviewstate.model.records import USER, Entry
from reviewstate.reports import search as searching
from reviewstate.reports import usage as totals
from reviewstate.reports.html.chart import chart_of
from reviewstate.reports.html.session import names_in
from reviewstate.reports.html.timeline import TimelineItem, with_tools_folded
from reviewstate.reports.search.hit import Hit
from reviewstate.reports.status import running_sessions
from reviewstate.reports.summary import Summary, summarise
from reviewstate.secrets.tool_calls import without_secret_files
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.store.repositories.sessions import Selection
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import catch_up_with
from reviewstate.util import clock, times
from reviewstate.util.errors import BusyError
from reviewstate.util.jsontext import Object
from reviewstate.web.addresses import Parameters, SessionLinks, number, required

_SESSIONS_PER_PART = 24
_ENTRIES_PER_PART = 150
# A result is masked by what its call read, so a part is read from a little before its start.
_ENTRIES_OF_CONTEXT = 40
_HITS_PER_PART = 30
_MOST_PARTS_OF_HITS = 20
_USAGE_ROWS = 15
_LONGEST_PERIOD_DAYS = 3660


def home(context: Context, parameters: Parameters) -> Object:
    """The queue, the running agents, and the latest sessions by project."""
    part = number(parameters, "part") or 1
    with context.open_store() as store:
        items = needs_you(store, context.config())
        running = running_sessions(context)
        with store.read() as tx:
            latest = tx.sessions.selected(Selection(), part * _SESSIONS_PER_PART + 1)
            requests = {envelope.id: envelope.body for envelope in tx.mail.unanswered(USER)}
        projects: dict[str, list[Summary]] = {}
        for session in latest[(part - 1) * _SESSIONS_PER_PART : part * _SESSIONS_PER_PART]:
            projects.setdefault(session.project or "", []).append(summarise(store, session))
        return {
            "items": items,
            "requests": requests,
            "waiting": len(items),
            "cannot_see": blind_spots(store),
            "hook_failures": len(failures.since(store.path, clock.now() - times.DAY)),
            "running": running,
            "projects": projects,
            "part": part,
            "has_more": len(latest) > part * _SESSIONS_PER_PART,
        }


def session(context: Context, parameters: Parameters) -> Object:
    """One part of a session's conversation, and what the whole session did."""
    focus = number(parameters, "at")
    with context.open_store() as store:
        session_id = context.session_id(store, required(parameters, "id"))
        _read_on(context, store, session_id)
        with store.read() as tx:
            found = tx.sessions.living(session_id)
            parts = max(1, math.ceil(tx.chat.last_sequence(session_id) / _ENTRIES_PER_PART))
            parent = tx.sessions.find(found.parent or "")
            subagents = tx.sessions.subagents(session_id)
            responses = tx.usage.responses(session_id)
        part = parts if parameters.get("part") == "last" else number(parameters, "part") or 1
        part = min(parts, math.ceil(focus / _ENTRIES_PER_PART) if focus else part)
        summary = summarise(store, found)
        with store.read() as tx:
            timeline = list(with_tools_folded(_timeline(tx, summary, part)))
            names = names_in(tx, tx.mail.of_session(session_id))
            presence = tx.presence.running(session_id)
    return {
        "session": found,
        "summary": summary,
        "presence": presence,
        "parent": parent,
        "subagents": subagents,
        "timeline": timeline,
        "names": names,
        "links": SessionLinks(session_id),
        "focus": focus,
        "part": part,
        "parts_count": parts,
        "used": totals.combined(totals.grouped(responses, totals.GROUPINGS["model"])),
    }


def _read_on(context: Context, store: Store, session_id: str) -> None:
    """Take in what a running agent has done since its last hook, unless the database is busy."""
    with store.read() as tx:
        presence = tx.presence.running(session_id)
    if presence and presence.host in hosts.NAMES:
        with contextlib.suppress(BusyError), Store(store.path, timeout=0.1) as impatient:
            catch_up_with(impatient, context.config(), presence)


def _timeline(tx: Transaction, summary: Summary, part: int) -> Iterator[TimelineItem]:
    """Merge one part's entries with all else that happened in their time."""
    session_id = summary.session.id
    start = (part - 1) * _ENTRIES_PER_PART
    after = max(0, start - _ENTRIES_OF_CONTEXT)
    read = tx.chat.show(session_id, after=after, limit=start - after + _ENTRIES_PER_PART + 1)
    entries = [entry for entry in without_secret_files(read) if entry.sequence > start]
    since = entries[0].at if part > 1 else 0
    until = entries.pop().at if len(entries) > _ENTRIES_PER_PART else math.inf

    reviews = [each for each in tx.gates.reviews(session_id) if each.reason != Reason.UNCHANGED]
    subagents = tx.sessions.subagents(session_id)
    others = [
        *(TimelineItem(review.at, "review", review) for review in reviews[::-1]),
        *(TimelineItem(mail.ts, "mail", mail) for mail in tx.mail.of_session(session_id)),
        *(TimelineItem(subagent.created_at, "subagent", subagent) for subagent in subagents),
    ]
    in_time = sorted((each for each in others if since <= each.at < until), key=_time_of)
    return heapq.merge(_with_turns(tx, summary, entries), in_time, key=_time_of)


def _with_turns(tx: Transaction, summary: Summary, entries: list[Entry]) -> Iterator[TimelineItem]:
    """Put each turn's heading before its first entry."""
    turns = zip(tx.overview.turns(summary.session.id), summary.turns, strict=False)
    starting_after = {turn.sequence: shown for turn, shown in turns if not turn.undoes}
    for entry in entries:
        if turn := starting_after.get(entry.sequence - 1):
            yield TimelineItem(entry.at, "turn", turn)
        yield TimelineItem(entry.at, "entry", entry)


def _time_of(item: TimelineItem) -> int:
    return item.at


def search(context: Context, parameters: Parameters) -> Object:
    """The hits for a search, under their sessions."""
    given = {name: parameters.get(name, "") for name in ("q", "project", "host", "kind", "since")}
    part = number(parameters, "part") or 1
    with context.open_store() as store, store.read() as tx:
        projects = sorted(tx.sessions.projects())
        known_hosts = sorted(tx.sessions.hosts())
    groups: dict[str, list[Hit]] = {}
    has_more = False
    if given["q"].strip():
        filters = searching.SearchFilters(
            host=given["host"] or None,
            project=given["project"] or None,
            kinds=[given["kind"]] if given["kind"] else None,
            since=given["since"] or None,
        )
        limit = min(part, _MOST_PARTS_OF_HITS) * _HITS_PER_PART
        page = searching.search(context, given["q"], filters, limit=limit, redacted=True)
        has_more = page.cut_at is not None and part < _MOST_PARTS_OF_HITS
        for hit in page.items:
            groups.setdefault(hit.session, []).append(hit)
    with context.open_store() as store, store.read() as tx:
        sessions = {session_id: tx.sessions.find(session_id) for session_id in groups}
    return {
        "given": given,
        "groups": groups,
        "sessions": sessions,
        "projects": [(project, project) for project in projects],
        "hosts": [(host, host) for host in known_hosts],
        "part": part,
        "has_more": has_more,
    }


def usage(context: Context, parameters: Parameters) -> Object:
    """Tokens and their cost over the last days."""
    days = min(number(parameters, "days") or 30, _LONGEST_PERIOD_DAYS)
    today = date.fromtimestamp(clock.now() // times.SECOND)
    first_day = today - timedelta(days - 1)
    since = round(datetime.combine(first_day, time()).timestamp()) * times.SECOND
    with context.open_store() as store, store.read() as tx:
        used = totals.by_each_grouping(tx.usage.since(since))
        largest = {by: _largest(rows) for by, rows in used.items()}
        sessions = {total.key: tx.sessions.find(total.key) for total in largest["session"]}
    return {
        "days": days,
        "used": totals.combined(used["day"]),
        "chart": chart_of(used["day"], first_day, today),
        "by_day": used["day"],
        "largest": largest,
        "sessions": sessions,
    }


def _largest(rows: list[totals.Total]) -> list[totals.Total]:
    """Keep the rows with the most tokens, and add the others up."""
    ordered = sorted(rows, key=lambda total: -total.tokens.total)
    others = ordered[_USAGE_ROWS:]
    if not others:
        return ordered
    return [*ordered[:_USAGE_ROWS], totals.combined(others, f"{len(others):,} others")]
