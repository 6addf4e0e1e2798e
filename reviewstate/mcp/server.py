"""Mail and history over MCP, for agents whose shell cannot write the database.

Nothing here can record a pass or dismiss a finding.
"""

import contextlib
import io
import os
import threading
from collections.abc import Callable
from typing import Any, Literal

import anyio
from mcp.server.mcpserver import Context as RequestContext
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations

from reviewstate import __version__
from reviewstate.context import Context
from reviewstate.hosts import session_in_mcp_call
from reviewstate.mail.send import ASK_SECONDS
from reviewstate.mcp.tools import Tools
from reviewstate.mcp.wire import Wire
from reviewstate.util.errors import Error
from reviewstate.util.jsontext import as_object, as_text

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_INSTRUCTIONS = "Mail between the coding agents on this machine, and the history of their work."

_MOST_HITS = 100

ToolRequest = RequestContext[Any, Any]


class Server(MCPServer[Any]):
    """The server. The docstring of each tool is what the model reads about it."""

    def __init__(self, context: Context) -> None:
        super().__init__(
            "reviewstate", version=__version__, instructions=_INSTRUCTIONS, log_level="ERROR"
        )
        self._context = context
        self._wire = Wire(context)
        for tool in (self.who, self.search, self.conversation, self.brief, self.blame):
            self.add_tool(tool, annotations=_READS, structured_output=False)
        for writer in (self.send, self.ask, self.reply, self.read):
            self.add_tool(writer, annotations=_WRITES, structured_output=False)

    def serve(self) -> None:
        """Serve on stdin and stdout until the host goes."""
        stdout = io.TextIOWrapper(self._wire, encoding="utf-8")
        try:
            with contextlib.redirect_stdout(stdout):
                self.run("stdio")
        except* BrokenPipeError:
            pass  # the host has gone, which is how a server normally ends

    async def who(self, call: ToolRequest) -> str:
        """List the running agent sessions, with the names to address them by and some files."""
        return await self._run(call, Tools.who)

    async def send(
        self, call: ToolRequest, to: str, body: str, kind: Literal["message", "request"] = "message"
    ) -> str:
        """Send mail to a session by name or id, or to `user`. A request gets an answer later."""
        return await self._run(call, lambda tools: tools.send(to, body, kind))

    async def ask(self, call: ToolRequest, to: str, body: str, timeout: float = ASK_SECONDS) -> str:
        """Ask a running session, or `user`, and wait up to `timeout` seconds for the answer."""
        cancelled = threading.Event()
        seconds = max(0, min(timeout, ASK_SECONDS))
        try:
            return await self._run(
                call, lambda tools: tools.ask(to, body, seconds, cancelled.is_set)
            )
        finally:
            cancelled.set()

    async def reply(
        self,
        call: ToolRequest,
        id: str,
        body: str,
        status: Literal["done", "stopped", "failed"] = "done",
    ) -> str:
        """Answer the mail with this id now, instead of with your final answer."""
        return await self._run(call, lambda tools: tools.reply(id, body, status))

    async def read(self, call: ToolRequest, id: str | None = None) -> str:
        """Read this session's unread mail, or with `id` the whole text of one envelope."""
        return await self._run(call, lambda tools: tools.read(id))

    async def search(
        self, call: ToolRequest, text: str, all_projects: bool = False, limit: int = 20
    ) -> str:
        """Search what agents said and did in this project, by a question, a name or a commit."""
        limit = max(1, min(limit, _MOST_HITS))
        return await self._run(call, lambda tools: tools.search(text, all_projects, limit))

    async def conversation(
        self, call: ToolRequest, session: str, start: int = 1, all_projects: bool = False
    ) -> str:
        """Read a page of a session's conversation. `start` is a `sequence`, as search gives it."""
        return await self._run(call, lambda tools: tools.conversation(session, start, all_projects))

    async def brief(
        self, call: ToolRequest, session: str = "last", all_projects: bool = False
    ) -> str:
        """Get what you need to take over a session's work. `last` is the latest other one here."""
        return await self._run(call, lambda tools: tools.brief(session, all_projects))

    async def blame(
        self, call: ToolRequest, file: str, start: int = 1, all_projects: bool = False
    ) -> str:
        """Find the session and the prompt behind each line of a file, from line `start` on."""
        return await self._run(call, lambda tools: tools.blame(file, start, all_projects))

    async def _run(self, call: ToolRequest, action: Callable[[Tools], str]) -> str:
        """Run a tool in a worker thread, as the session that called it."""
        session = _caller_of(call)

        def work() -> str:
            return action(Tools(self._context, self._wire, session))

        try:
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
        except Error as error:
            raise ToolError(str(error)) from None


def _caller_of(call: ToolRequest) -> str | None:
    """Return the session that the host names in a call, if it names one."""
    # A host's plugin that cannot add metadata puts the session in an argument of this name,
    # and overwrites any value that the model gave it.
    argument = os.environ.get("REVIEWSTATE_SESSION_ARGUMENT")
    if argument:
        arguments = as_object(call.request_context.params).get("arguments")
        return as_text(as_object(arguments).get(argument)) or None
    return session_in_mcp_call(dict(call.request_context.meta or {}))
