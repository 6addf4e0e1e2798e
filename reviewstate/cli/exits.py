"""The ways in which a command ends early. Typer's own would cost the everyday ones its import."""


class ExitCode(Exception):
    """Ends a command that has said all it has to say."""

    def __init__(self, code: int) -> None:
        self.code = code


class UsageError(Exception):
    """The arguments do not go together, in a way that their declarations cannot express."""
