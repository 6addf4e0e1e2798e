"""A session's brief: what another agent needs to take over, as Markdown of a bounded size."""

from collections.abc import Sequence

from reviewstate.context import Context
from reviewstate.gate.open_changes import OpenChange, open_changes_of
from reviewstate.model.records import Entry
from reviewstate.reports.summary import Summary, summarise
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.turns.record import record_if_ended
from reviewstate.turns.repository import follow_last
from reviewstate.util.jsontext import Object
from reviewstate.util.markdown import fenced, quoted
from reviewstate.util.strings import byte_length, cut, one_line, plural, printable
from reviewstate.util.times import iso

_TOTAL_BYTES = 8000
# The most that each part may take. The later instructions get all that these leave.
_TASK_BYTES = 2000
_FILES_BYTES = 800
_COMMITS_BYTES = 400
_FINDINGS_BYTES = 1100
_HANDOFF_BYTES = 800
_ANSWER_BYTES = 1200
_SHORTEST_INSTRUCTION_BYTES = 300
_HEADINGS_BYTES = 150


def brief(context: Context, session: str | None) -> str:
    """Return a session's brief, with what it has said since its last hook."""
    with context.open_store() as store:
        session_id = context.session_id(store, follow_last(context, store, session))
        record_if_ended(context, store, session_id)
        return _from_store(store, session_id)


def _from_store(store: Store, session_id: str) -> str:
    """Write the brief from what is stored. No model is asked."""
    with store.read() as tx:
        session = tx.sessions.show(session_id)
        prompts = tx.chat.prompts(session_id, longest=2 * _TOTAL_BYTES)
        handoffs = tx.chat.open_handoffs(session_id)
    summary = summarise(store, session)
    task = summary.session.brief
    if not task and prompts:
        task = prompts.pop(0).text
    opening = _heading(summary) + _section("Task", _quotation(task or summary.task, _TASK_BYTES))
    files = [f"{file.path} +{file.added} -{file.removed}" for file in summary.files]
    commits = [f"{commit.id[:10]} {commit.subject}" for commit in reversed(summary.commits)]
    rest = [
        _section("Files changed", _listing(files, _FILES_BYTES)),
        _section("Commits, newest first", _listing(commits, _COMMITS_BYTES)),
        _section("Open findings", _findings(open_changes_of(store, session_id))),
        _section("Handoff", _handoff(handoffs)),
        _section("Last answer", _quotation(summary.last_answer or "", _ANSWER_BYTES)),
    ]
    byte_budget = _TOTAL_BYTES - _HEADINGS_BYTES - byte_length("".join([opening, *rest]))
    later = _section("Later instructions, oldest first", _instructions(prompts, byte_budget))
    return "".join([opening, later, *rest])


def _heading(summary: Summary) -> str:
    session = summary.session
    facts = {
        "session": session.id,
        "host": session.host,
        "directory": session.cwd,
        "branch": summary.branch,
        "last active": iso(session.updated_at),
        "still running": "yes" if summary.running else "no",
    }
    lines = [f"{name}: {value}" for name, value in facts.items() if value]
    more = "`reviewstate chat show ID` has the conversation"
    if summary.files:
        more += ", and `reviewstate session diff ID` the change"
    return f"# Brief\n\n{_listing(lines, 700)}\n\n{more}.\n"


def _section(title: str, body: str) -> str:
    if not body:
        return ""
    return f"\n## {title}\n\n{body}\n"


def _quotation(text: str, byte_budget: int) -> str:
    """Quote the start of a text, so that none of it can pass for a part of the brief."""
    text = printable(redact(text[: 2 * _TOTAL_BYTES])).strip()
    if not text:
        return ""
    size = byte_budget
    while True:
        written = quoted(cut(text, size))
        length = byte_length(written)
        if length <= byte_budget:
            return written
        # Quoting lengthens the text, so try again with as much less, or at least a tenth.
        size = min(size * byte_budget // length, size * 9 // 10)


def _listing(lines: Sequence[str], byte_budget: int) -> str:
    """Put as many lines as fit in a code block, and count the rest."""
    shown: list[str] = []
    for line in lines:
        text = one_line(redact(line), 300)
        byte_budget -= byte_length(text) + 1
        if byte_budget < 0:
            shown.append(f"and {len(lines) - len(shown):,} more")
            break
        shown.append(text)
    if not shown:
        return ""
    return fenced("\n".join(shown))


def _instructions(prompts: list[Entry], byte_budget: int) -> str:
    """Quote as many of the newest prompts as fit, sharing the budget fairly among them."""
    kept: list[str] = []
    needed = 0
    for prompt in reversed(prompts):
        needed += byte_length(_quotation(prompt.text, _SHORTEST_INSTRUCTION_BYTES)) + 2
        if needed > byte_budget:
            break
        kept.insert(0, prompt.text)
    quotations = [""] * len(kept)
    # What a short prompt leaves of its share goes to the longer ones.
    shortest_first = sorted(range(len(kept)), key=lambda index: byte_length(kept[index]))
    for done, index in enumerate(shortest_first):
        share = max(byte_budget // (len(kept) - done) - 2, _SHORTEST_INSTRUCTION_BYTES)
        quotations[index] = _quotation(kept[index], share)
        byte_budget -= byte_length(quotations[index]) + 2
    if len(kept) < len(prompts):
        quotations.insert(0, f"Left out: {plural(len(prompts) - len(kept), 'earlier one')}.")
    return "\n\n".join(filter(None, quotations))


def _findings(changes: Sequence[OpenChange]) -> str:
    lines = []
    for change in changes:
        for finding in change.findings:
            lines.append(f"{finding.place} {finding.rule}: {finding.message}")
            if finding.fingerprint in change.objections:
                lines.append(f"The agent objected: {change.objections[finding.fingerprint]}")
        if not change.findings:
            lines.append(f"Not reviewed yet: {', '.join(change.files)}")
    return _listing(lines, _FINDINGS_BYTES)


def _handoff(handoffs: Sequence[Object]) -> str:
    if not handoffs:
        return ""
    last = handoffs[-1]
    keys = ("kind", "role", "module", "reason", "prompt")
    paragraphs = [f"{key}: {last[key]}" for key in keys if last.get(key)]
    return _quotation("\n\n".join(paragraphs), _HANDOFF_BYTES)
