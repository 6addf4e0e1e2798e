"""What each agent CLI sends, writes and accepts: one module per host."""

from reviewstate.core.errors import require_choice
from reviewstate.hosts.base import Host

NAMES = ("claude", "codex", "gemini")


def load_host(name: str) -> Host:
    require_choice("the host", name, NAMES)
    host: Host = __import__(f"{__name__}.{name}", fromlist=["HOST"]).HOST
    return host
