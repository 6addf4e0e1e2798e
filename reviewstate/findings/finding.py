"""A finding, and the fingerprint by which it is known from one review to the next."""

import functools
import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from reviewstate.config import paths
from reviewstate.secrets.scan import redact
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError
from reviewstate.util.hashing import digest_json
from reviewstate.util.jsontext import Object, as_count
from reviewstate.util.strings import clean, cut

SEVERITIES = ("critical", "important", "minor", "advisory")

_KEPT_TEXT = 2000
_KEPT_LINES = 20


class Finding(NamedTuple):
    """One thing that a reviewer objects to."""

    rule: str
    file: str
    code: str = ""
    message: str = ""
    line: int | None = None
    last_line: int | None = None
    severity: str = "important"
    fingerprint: str = ""
    # The tool left the code out, so `locate` reads it from the file.
    from_file: bool = False
    # It is from a reviewer's verdict, where a rule's name may differ from one review to the next.
    by_verdict: bool = False
    # The id of an earlier finding, if the verdict says that this is the same one.
    repeats: str = ""

    @property
    def blocks(self) -> bool:
        """Whether it must be fixed. An unknown severity counts as blocking."""
        return self.severity not in ("minor", "advisory")

    @property
    def id(self) -> str:
        """The start of its fingerprint, by which people and reviewers name it."""
        return self.fingerprint[:12]

    @property
    def weight(self) -> int:
        """Its severity as a number that is higher for a worse one."""
        return {"critical": 3, "minor": 1, "advisory": 0}.get(self.severity, 2)

    @property
    def flagged_line(self) -> str:
        """The first line of its code, which may be empty."""
        return self.code.strip().partition("\n")[0].strip()

    @property
    def place(self) -> str:
        """The file, with the line if there is one."""
        if self.line:
            return f"{self.file}:{self.line}"
        return self.file

    def to_json(self) -> Object:
        """Return the finding as commands print it."""
        return {
            "fingerprint": self.fingerprint,
            "rule": self.rule,
            "file": self.file,
            "line": self.line,
            "severity": self.severity,
            "message": self.message,
            "code": self.code,
        }


def fingerprint(finding: Finding, with_message: bool = False) -> str:
    """Return a hash that identifies a finding from one review to the next.

    The line number is left out, so that the hash stays the same when the code moves.
    """
    flagged = finding.code.replace("\r\n", "\n").strip() or finding.message.strip()
    parts = [finding.rule, finding.file, flagged]
    if with_message:
        parts.append(finding.message)
    return digest_json([clean(part) for part in parts])


def check_count(count: int) -> None:
    """Refuse more findings than one turn may have."""
    if count > limits.FINDINGS_PER_TURN:
        raise InputError(f"there are more findings than the limit of {limits.FINDINGS_PER_TURN:,}")


def read_list(items: list[Any] | tuple[Any, ...]) -> list[Finding]:
    """Read a plain list of findings."""
    check_count(len(items))
    return [read_finding(item, f"finding {n}") for n, item in enumerate(items, 1)]


def read_finding(item: Any, where: str) -> Finding:
    """Read one finding. `where` names it in an error."""
    if not isinstance(item, dict):
        raise InputError(f"{where} must be an object with rule, file and code or message")
    line = as_count(item.get("line"))
    finding = Finding(
        rule=_text(item, "rule", where).strip(),
        file=_text(item, "file", where),
        code=_text(item, "code", where),
        message=_text(item, "message", where),
        line=line,
        last_line=line,
        severity=_text(item, "severity", where).lower() or "important",
    )
    if not finding.rule:
        raise InputError(f"{where} has no rule")
    if "file" not in item:
        raise InputError(f"{where} has no file")
    return finding


def from_log(item: Object) -> Finding:
    """Read a finding back from what `to_json` made of it."""
    finding = read_finding(item, "a logged finding")
    return finding._replace(fingerprint=str(item.get("fingerprint", "")))


def relative_path(spelled: str, root: str, start: str) -> str:
    """Turn a path that a tool reported into one relative to `root`, or absolute if it is outside.

    `start` is the directory that the tool ran in. The path may also be a `file:` URI or have
    backslashes, and may start from `root`. The first reading that names an existing file wins.
    """
    if not spelled:
        return ""
    names = [_encodable(name) for name in _possible_paths(spelled)]
    names += [name.replace("\\", "/") for name in names]
    candidates = []
    for name in names:
        candidates += [os.path.join(start, name), os.path.join(root, name)]
    fallback = os.path.join(start, names[0].replace("\\", "/"))
    existing = filter(os.path.lexists, candidates)
    real = os.path.realpath(next(existing, fallback))
    if paths.is_inside(real, root):
        return os.path.relpath(real, root)
    return real


def locate(findings: Iterable[Finding], root: str, start: str | None = None) -> list[Finding]:
    """Give each finding its workspace-relative path, its code and its fingerprint."""
    root = os.path.realpath(root)
    relative = functools.cache(lambda spelled: relative_path(spelled, root, start or root))
    lines_of = functools.lru_cache(8)(lambda file: _lines(root, file))
    findings = list(findings)
    messages: dict[tuple[str, str, int | None], set[str]] = {}
    for finding in findings:
        messages.setdefault((finding.rule, finding.file, finding.line), set()).add(finding.message)
    located = []
    for finding in findings:
        # A rule may object twice to one line, such as to two unknown names in it. Both findings
        # then get the same code from the file, and only their messages tell them apart.
        messages_on_line = messages[finding.rule, finding.file, finding.line]
        shares_line = finding.from_file and len(messages_on_line) > 1
        finding = finding._replace(file=relative(finding.file))
        if finding.from_file and finding.line:
            last = min(finding.last_line or finding.line, finding.line + _KEPT_LINES)
            code = "\n".join(lines_of(finding.file)[finding.line - 1 : last])
            finding = finding._replace(code=code[: 8 * _KEPT_TEXT])
        located.append(
            finding._replace(
                fingerprint=fingerprint(finding, with_message=shares_line),
                rule=cut(finding.rule, _KEPT_TEXT),
                code=cut(redact(finding.code.strip()), _KEPT_TEXT),
                message=cut(redact(finding.message), _KEPT_TEXT),
            )
        )
    return located


def _text(item: Object, key: str, where: str) -> str:
    value = item.get(key)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(f"{where}: {key} must be text")
    return value


def _possible_paths(spelled: str) -> list[str]:
    """List the paths that a tool may mean. A `file:` URI is tried decoded, and then as it is.

    Some tools do not encode their URIs, and a file's name may hold a literal `%5F`.
    """
    if not spelled.startswith("file:"):
        return [spelled]
    from urllib.parse import unquote  # imported late, since it is slow and few paths are URIs

    path = re.sub(r"^file:(//[^/]*)?", "", spelled)
    return [unquote(path, errors="surrogateescape"), path]


def _encodable(name: str) -> str:
    """Replace the characters that the operating system would refuse in a path."""
    name = name.replace("\0", "\ufffd")
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        return clean(name)
    return name


def _lines(root: str, file: str) -> list[str]:
    if os.path.isabs(file):  # a report may not make us read outside the workspace
        return []
    if file.endswith(".ipynb"):  # its line numbers count within a cell
        return []
    try:
        data = files.read_bytes(os.path.join(root, file))
    except (OSError, InputError):
        return []
    return data.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")


def to_stored(findings: Iterable[Finding]) -> list[Object]:
    """Turn findings into JSON that `from_stored` reads back whole."""
    return [finding._asdict() for finding in findings]


def from_stored(stored: Iterable[Object]) -> list[Finding]:
    """Read what `to_stored` made."""
    return [Finding(**fields) for fields in stored]
