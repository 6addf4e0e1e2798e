"""Who may use the page: only a browser on this machine that was given this run's token."""

import secrets
import time
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

_CODE_SECONDS = 60
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # With `no-referrer`, a browser would send our own forms with the origin `null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NOT_SIGNED_IN = "Open the address that `reviewstate web` printed. It is new at each start."


class Guard:
    """The secrets of one run, which are held in memory only, and the checks of each request."""

    def __init__(self, port: int) -> None:
        self.origin = f"http://127.0.0.1:{port}"
        self.token = secrets.token_urlsafe(32)
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        # A browser sends a cookie to every port of its host, so two runs need two names.
        self._cookie_name = f"reviewstate-{port}"
        self._cookie = secrets.token_urlsafe(32)
        self._codes: dict[str, float] = {}

    def one_use_address(self) -> str:
        """Return an address for a browser's command line, where other users can read it."""
        code = secrets.token_urlsafe(32)
        self._codes[code] = time.monotonic() + _CODE_SECONDS
        return f"{self.origin}/?code={code}"

    async def check(
        self, request: Request, serve: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Serve a request if it may be served, and add the headers that confine the response."""
        response = self._refusal_or_sign_in(request) or await serve(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal_or_sign_in(self, request: Request) -> Response | None:
        host = request.headers.get("host")
        # Another name for this address is how a web site would reach it.
        if host not in self._hosts:
            return PlainTextResponse(f"This page is only at {self.origin}.", 403)
        origin = request.headers.get("origin")
        needs_origin = request.method not in ("GET", "HEAD")
        if origin != f"http://{host}" and (origin or needs_origin):
            return PlainTextResponse("This request did not come from the page.", 403)
        if not needs_origin and self._has_credential(request):
            return self._sign_in(request)
        if not _is_same(request.cookies.get(self._cookie_name, ""), self._cookie):
            return PlainTextResponse(_NOT_SIGNED_IN, 403)
        return None

    def _has_credential(self, request: Request) -> bool:
        if _is_same(request.query_params.get("token", ""), self.token):
            return True
        return time.monotonic() < self._codes.pop(request.query_params.get("code", ""), 0)

    def _sign_in(self, request: Request) -> Response:
        """Exchange the token or the code for the cookie, and take it out of the address."""
        response = RedirectResponse(request.url.remove_query_params(["token", "code"]), 303)
        response.set_cookie(self._cookie_name, self._cookie, httponly=True, samesite="strict")
        return response


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
