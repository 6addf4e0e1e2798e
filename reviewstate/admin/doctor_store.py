"""`doctor`'s checks of the database and of the place that it is in."""

import os
import stat
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from reviewstate import __version__
from reviewstate.store.connection import HEAD
from reviewstate.store.database import Store
from reviewstate.store.maintenance import health, space
from reviewstate.util import limits, mounts
from reviewstate.util.errors import BusyError, StoreError, describe
from reviewstate.util.jsontext import Object

Status = Literal["ok", "warning", "fault", "fixed"]

_LARGE_WAL = 64 * limits.MIB
_RESTORE = "Run `reviewstate db restore FILE` with your latest backup."


class Diagnosis(NamedTuple):
    """What one check found, and how to put it right."""

    check: str
    status: Status
    detail: str
    remedy: str | None = None
    fix: Callable[[], object] | None = None

    def to_json(self) -> Object:
        """Return the diagnosis as `doctor` prints it."""
        return {
            "check": self.check,
            "status": self.status,
            "detail": self.detail,
            "remedy": self.remedy,
        }


def ok(check: str, detail: str) -> Diagnosis:
    """Report that a check passed."""
    return Diagnosis(check, "ok", detail)


def fixable(
    check: str, detail: str, fix: Callable[[], object], status: Status = "fault"
) -> Diagnosis:
    """Report a problem that `doctor --fix` repairs."""
    return Diagnosis(check, status, detail, "Run `reviewstate doctor --fix`.", fix)


def check_store(path: str) -> Iterator[Diagnosis]:
    """Diagnose the database at `path`, its directory and its file system."""
    yield _check_sqlite()
    yield _check_file_system(path)
    if not os.path.lexists(path):
        remedy = "Run `reviewstate install`; if there was one, `reviewstate db restore FILE`."
        yield Diagnosis("database", "warning", f"none yet at {path}", remedy)
        return
    yield from _check_permissions(path)
    yield _check_wal(path)
    yield _check_write_lock(path)
    try:
        yield from _check_contents(path, health.examine(path))
    except StoreError as error:
        yield Diagnosis(
            "integrity", "fault", str(error), "Do as that says; a backup is the last resort."
        )


def _store_fix(path: str, action: Callable[[Store], object]) -> Callable[[], None]:
    """Return a fix that opens the database and does `action` to it."""

    def fix() -> None:
        with Store(path) as store:
            action(store)

    return fix


def _check_sqlite() -> Diagnosis:
    if not health.has_checkpoint_race():
        return ok("sqlite", health.SQLITE_VERSION)
    detail = f"{health.SQLITE_VERSION} has a rare checkpoint race, which our write lock avoids"
    remedy = "Do not write to the file from other programs, or use a Python with SQLite 3.51.3."
    return Diagnosis("sqlite", "warning", detail, remedy)


def _check_file_system(path: str) -> Diagnosis:
    kind = mounts.file_system_of(path)
    if not mounts.is_unsafe_for_wal(kind):
        return ok("file system", kind)
    remedy = "Move the database to a local disk with REVIEWSTATE_DB, and install again."
    return Diagnosis("file system", "fault", f"WAL is unsafe on {kind}", remedy)


def _check_permissions(path: str) -> Iterator[Diagnosis]:
    directory = os.path.dirname(path)
    names = [path + ending for ending in ("", "-wal", "-shm", ".lock", ".log")]
    wanted = {name: 0o600 for name in names if os.path.isfile(name)}
    if os.path.basename(directory) == "reviewstate":  # any other may be shared on purpose
        wanted[directory] = 0o700
    wrong = {
        name: mode for name, mode in wanted.items() if stat.S_IMODE(os.stat(name).st_mode) != mode
    }
    if wrong:
        detail = f"not private to you, or not writable: {', '.join(wrong)}"
        yield fixable("permissions", detail, lambda: _set_modes(wrong))
    elif not os.access(directory, os.W_OK):
        yield Diagnosis("permissions", "fault", f"{directory} is read-only", "Make it writable.")
    else:
        yield ok("permissions", "owner only")


def _set_modes(modes: dict[str, int]) -> None:
    for path, mode in modes.items():
        os.chmod(path, mode)


def _check_write_lock(path: str) -> Diagnosis:
    try:
        health.require_free_lock(path)
    except BusyError as error:
        return Diagnosis("write lock", "fault", str(error), "Until it is free, no hook can write.")
    except OSError as error:
        return Diagnosis("write lock", "fault", describe(error), "Check its permissions.")
    return ok("write lock", "free")


def _check_wal(path: str) -> Diagnosis:
    size = os.path.getsize(path + "-wal") if os.path.exists(path + "-wal") else 0
    if size < _LARGE_WAL:
        return ok("wal", limits.size_text(size))
    remedy = "Close any SQL shell that holds a transaction, then run `reviewstate doctor --fix`."
    return Diagnosis(
        "wal",
        "fault",
        f"it has grown to {limits.size_text(size)}",
        remedy,
        _store_fix(path, space.shrink_wal),
    )


def _check_contents(path: str, found: health.Health) -> Iterator[Diagnosis]:
    if found.damage:
        yield Diagnosis("integrity", "fault", f"the file is corrupt: {found.damage[0]}", _RESTORE)
        return
    yield ok("integrity", path)
    if found.revision != HEAD:
        detail = f"{found.revision or 'none'}, and reviewstate {__version__} has {HEAD}"
        # Opening the database is all that it takes to upgrade it.
        yield fixable("schema", detail, _store_fix(path, Store.close))
        return
    if found.missing:
        remedy = f"{_RESTORE} Without one, `export` and import that into a new database."
        yield Diagnosis("schema", "fault", f"it lacks {', '.join(found.missing)}", remedy)
        return
    yield ok("schema", f"{HEAD}, as in reviewstate {__version__}")
    if found.journal_mode != "wal":
        yield fixable(
            "journal", f"the mode is {found.journal_mode}, not WAL", _store_fix(path, space.use_wal)
        )
    if found.orphans:
        detail = f"rows refer to nothing in {', '.join(found.orphans)}"
        remedy = "List them with `PRAGMA foreign_key_check` and delete them, or restore a backup."
        yield Diagnosis("foreign keys", "fault", detail, remedy)
    else:
        yield ok("foreign keys", "all hold")
    if not found.search_is_sound:
        yield fixable(
            "search index", "it does not match the text", _store_fix(path, space.rebuild_search)
        )
    else:
        yield ok("search index", "matches the text")
