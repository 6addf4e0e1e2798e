"""Expected failures. Each message gives the cause and the remedy; each class has an exit code."""


class Error(Exception):
    """The base of every error that reviewstate raises on purpose."""

    exit_code = 74


class RefusedError(Error):
    """A well-formed request whose answer is no."""

    exit_code = 1


class InputError(Error):
    """Bad usage or bad data."""

    exit_code = 64


class StoreError(Error):
    """The database cannot be used."""


class BusyError(StoreError):
    """Another process held the database for too long. Nothing was written; try again."""

    exit_code = 75


class ToolError(Error):
    """Git, a reviewer or the file system failed."""


def require_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}, not {str(value)[:80]!r}")


def describe(error: BaseException) -> str:
    """Word any exception as one message for the user."""
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror
    return f"{type(error).__name__}: {error}"
