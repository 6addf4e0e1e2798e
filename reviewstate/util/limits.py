"""Sizes past which input is refused. `docs/guarantees.md` lists them for users."""

from reviewstate.util.errors import InputError

KIB = 1024
MIB = 1024 * KIB

HOOK_PAYLOAD = 16 * MIB
TRANSCRIPT_LINE = 16 * MIB
DOCUMENT = 32 * MIB
CONFIG_FILE = MIB
ENTRY = 4 * MIB
TOOL_OUTPUT = 64 * KIB
MAIL_BODY = MIB
VALUE = MIB
IDENTIFIER = 1024
JSON_DEPTH = 100
JSON_VALUES = 1_000_000
FINDINGS_PER_TURN = 10_000
REPLY_IDS = 50

GIT_OUTPUT = 64 * MIB
DIFF = 64 * MIB
DIFFED_FILE = DIFF - KIB
PLAIN_DIRECTORY_FILES = 20_000
WALKED_FILES = 200_000
BASELINE_FILE = MIB
BASELINE_CONTENT = 64 * MIB
SNAPSHOT_FILE = 32 * MIB
SNAPSHOT_FILES = 100_000
SNAPSHOT_CONTENT = 2048 * MIB
# How much a checkpoint copies of what is committed, but on no remote's main branch.
UNPUBLISHED_FILES = 5_000
UNPUBLISHED_CONTENT = 64 * MIB
ATTACHMENT = 5 * MIB
ATTACHMENTS = 10

# The largest whole number that SQLite and JSON readers both hold exactly.
INTEGER = 2**53


def size_text(size: float) -> str:
    """Write a number of bytes in the unit that suits it."""
    for unit in ("bytes", "KiB", "MiB"):
        if size < KIB:
            return f"{round(size, 1):g} {unit}"
        size /= KIB
    return f"{round(size, 1):g} GiB"


def too_large(what: str, limit: int) -> InputError:
    """Make the error for something that is over its limit."""
    return InputError(f"{what} is over the limit of {size_text(limit)}")


def check_text(what: str, text: object, limit: int) -> None:
    """Refuse anything but text of at most `limit` UTF-8 bytes."""
    if not isinstance(text, str):
        raise InputError(f"{what} must be text, not {type(text).__name__}")
    if len(text[: limit + 1].encode(errors="replace")) > limit:
        raise too_large(what, limit)


def check_identifier(what: str, text: str) -> None:
    """Refuse an id or a name that is empty or too long."""
    check_text(what, text, IDENTIFIER)
    if not text.strip():
        raise InputError(f"{what} must not be empty")
