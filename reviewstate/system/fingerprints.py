"""Placing findings in a workspace, however their paths were spelled."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterable

from reviewstate.core.errors import InputError
from reviewstate.core.review.findings import Finding, fingerprint
from reviewstate.core.secrets.scan import redact
from reviewstate.core.text.strings import clean, cut
from reviewstate.system import files, paths

_KEPT_TEXT = 2000
_KEPT_LINES = 20


def relative_path(spelled: str, root: str, start: str) -> str:
    """Make a path relative to `root`, or absolute if it is outside. It was said in `start`."""
    if not spelled:
        return ""
    names = [_encodable(name) for name in _readings(spelled)]
    names += [name.replace("\\", "/") for name in names]
    candidates = [os.path.join(base, name) for name in names for base in (start, root)]
    unknown = os.path.join(start, names[0].replace("\\", "/"))
    real = os.path.realpath(next(filter(os.path.lexists, candidates), unknown))
    if paths.is_inside(real, root):
        return os.path.relpath(real, root)
    return real


def locate(findings: Iterable[Finding], root: str, start: str | None = None) -> list[Finding]:
    """Give each finding its workspace-relative path, its code and its fingerprint."""
    root = os.path.realpath(root)
    relative = functools.cache(lambda spelled: relative_path(spelled, root, start or root))
    lines_of = functools.lru_cache(8)(lambda file: _lines(root, file))
    findings = list(findings)
    said = Counter(each[:3] for each in {(f.rule, f.file, f.line, f.message) for f in findings})
    located = []
    for finding in findings:
        # The line alone would make one finding of two, as for two unknown names in it.
        crowded = finding.from_file and said[finding.rule, finding.file, finding.line] > 1
        finding = finding._replace(file=relative(finding.file))
        if finding.from_file and finding.line:
            last = min(finding.last_line or finding.line, finding.line + _KEPT_LINES)
            code = "\n".join(lines_of(finding.file)[finding.line - 1 : last])
            finding = finding._replace(code=code[: 8 * _KEPT_TEXT])
        located.append(
            finding._replace(
                fingerprint=fingerprint(finding, with_message=crowded),
                rule=cut(finding.rule, _KEPT_TEXT),
                code=cut(redact(finding.code.strip()), _KEPT_TEXT),
                message=cut(redact(finding.message), _KEPT_TEXT),
            )
        )
    return located


def _readings(spelled: str) -> list[str]:
    """A URI is decoded, unless its tool did not encode it: a name may hold a literal `%5F`."""
    if not spelled.startswith("file:"):
        return [spelled]
    from urllib.parse import unquote

    path = re.sub(r"^file:(//[^/]*)?", "", spelled)
    return [unquote(path, errors="surrogateescape"), path]


def _encodable(name: str) -> str:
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
