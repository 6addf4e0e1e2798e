"""Running the page in the foreground, on the loopback interface."""

import contextlib
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable

import uvicorn

from reviewstate.caller import require_person
from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.model.records import USER
from reviewstate.util import lock
from reviewstate.util.errors import ToolError
from reviewstate.web.app import make_app
from reviewstate.web.guard import Guard
from reviewstate.web.pulse import Pulse

# A browser keeps unsent comments by address, so the same port is used whenever it is free.
_USUAL_PORT = 7419


def serve(
    context: Context, port: int | None, open_browser: bool, announce: Callable[[str], None]
) -> None:
    """Serve until Ctrl-C. `announce` gets the address, with its token, once that works."""
    with context.open_store() as store:
        require_person(store, "open the page", may_name_session=True)
    # Whoever uses the page is the person, whichever session their shell names.
    os.environ.pop("REVIEWSTATE_SESSION", None)
    # The paths are fixed now, since the working directory may not last as long as the server.
    context = Context(context.database(), paths.config_path(context.chosen_config), caller=USER)
    # Ctrl-Z would otherwise reach one thread while another holds the write lock.
    with _listen(port) as listener, lock.unsuspended():
        guard = Guard(listener.getsockname()[1])
        pulse = Pulse(context)
        config = uvicorn.Config(
            make_app(context, guard, pulse),
            # An access log would have the token.
            access_log=False,
            log_level="warning",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=1,
        )
        with contextlib.suppress(KeyboardInterrupt):
            announce(f"{guard.origin}/?token={guard.token}")
            pulse.start()
            if open_browser and _has_a_browser():
                address = guard.one_use_address()
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise ToolError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}. Try --port 0"
        ) from None


def _has_a_browser() -> bool:
    """Without a screen, Python would start a text browser in this very terminal."""
    has_screen = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return has_screen or sys.platform == "darwin"
