"""The routes. A GET fills a template, and a POST calls a command's function and leads on."""

import contextlib
from collections.abc import Callable
from importlib import resources
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from reviewstate.context import Context
from reviewstate.reports.html.page import environment
from reviewstate.util import limits
from reviewstate.util.errors import Error, InputError, RefusedError, describe
from reviewstate.util.jsontext import Object
from reviewstate.web import actions, change, screens
from reviewstate.web.addresses import Parameters, anchor, link
from reviewstate.web.guard import Guard
from reviewstate.web.pulse import Pulse

Screen = Callable[[Context, Parameters], Object]
Action = Callable[[Context, Parameters], str]

# Each has the template of its name.
_SCREENS: dict[str, Screen] = {
    "home": screens.home,
    "session": screens.session,
    "change": change.change,
    "search": screens.search,
    "usage": screens.usage,
    "confirm": actions.preview,
}
_ASSETS = {
    "style.css": ("reviewstate.reports.html", "templates", "text/css"),
    "page.css": ("reviewstate.web", "static", "text/css"),
    "page.js": ("reviewstate.web", "static", "text/javascript"),
    "icon.svg": ("reviewstate.web", "static", "image/svg+xml"),
}
_STATUSES = ((InputError, 400), (RefusedError, 409))
_LARGEST_FORM = 4 * limits.MAIL_BODY


def make_app(context: Context, guard: Guard, pulse: Pulse) -> Starlette:
    """Put the routes behind the guard."""
    site = _Site(context, pulse)
    routes = [
        Route("/", site.screen),
        Route("/pulse", site.pulse),
        Route("/static/{name}", site.asset),
        Route("/do/{name}", site.action, methods=["POST"]),
        Route("/{name}", site.screen),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard.check)],
        exception_handlers=dict.fromkeys((Error, OSError, HTTPException), site.failure),
    )


class _Site:
    """The handlers. Each request opens the store anew, so none is held between requests."""

    def __init__(self, context: Context, pulse: Pulse) -> None:
        self._context = context
        self._pulse = pulse
        self._templates = environment("reviewstate.web")
        self._templates.globals["link"] = link
        self._templates.filters["anchor"] = anchor

    def screen(self, request: Request) -> Response:
        name = request.path_params.get("name", "home")
        if name not in _SCREENS:
            raise HTTPException(404, "There is no such page.")
        version = self._pulse.version
        values = _SCREENS[name](self._context, request.query_params)
        notice = actions.NOTICES.get(request.query_params.get("done", ""))
        return self._render(name, 200, version=version, notice=notice, **values)

    async def action(self, request: Request) -> Response:
        action = actions.ACTIONS.get(request.path_params["name"])
        if action is None:
            raise HTTPException(404, "There is no such action.")
        body = bytearray()
        async with contextlib.aclosing(request.stream()) as chunks:
            async for chunk in chunks:
                body += chunk
                if len(body) > _LARGEST_FORM:
                    raise limits.too_large("the form", _LARGEST_FORM)
        parameters = dict(parse_qsl(body.decode(errors="replace"))) | dict(request.query_params)
        return RedirectResponse(await run_in_threadpool(action, self._context, parameters), 303)

    async def pulse(self, _: Request) -> Response:
        return JSONResponse({"version": self._pulse.version, "waiting": self._pulse.waiting})

    def asset(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in _ASSETS:
            raise HTTPException(404, "There is no such file.")
        package, folder, media_type = _ASSETS[name]
        file = resources.files(package) / folder / name
        return Response(file.read_bytes(), media_type=media_type)

    def failure(self, _: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return self._render("failure", error.status_code, cause=error.detail)
        status = next((code for kind, code in _STATUSES if isinstance(error, kind)), 503)
        return self._render("failure", status, cause=describe(error))

    def _render(self, name: str, status: int, **values: object) -> Response:
        defaults = {"screen": name, "waiting": self._pulse.waiting, "version": 0, "notice": None}
        page = self._templates.get_template(f"page/{name}.html").render(defaults | values)
        return HTMLResponse(page.encode(errors="replace"), status)
