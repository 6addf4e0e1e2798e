"""opencode is woken by our plugin."""

from reviewstate.hosts.script_waker import ScriptWaker
from reviewstate.hosts.waker import Waker

WAKER: Waker = ScriptWaker()
