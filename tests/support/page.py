"""A running `reviewstate web`, and the system's Chromium to look at it."""

import contextlib
import shutil

_QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


def serve(box, *options, env=None):
    """Start the server, and return it with its address."""
    server = box.spawn("web", "--port", "0", *(options or ["--no-open"]), env=env)
    address = server.stdout.readline().strip()
    assert address, server.stderr.read()
    return server, address


@contextlib.contextmanager
def chromium(home):
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "install Chromium"
    with sync_playwright() as playwright:
        environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET, env=environment)
        yield browser
        browser.close()
