"""The command that resumes a session in its host."""

import os
import shlex

from reviewstate.hosts import NAMES, load_host
from reviewstate.model.records import Session


def resume_command(session: Session) -> str | None:
    """Return the shell command that takes the conversation up again, from any directory."""
    if session.parent or session.host is None or session.host not in NAMES:
        return None
    resume_id = session.resume_ids.get(session.host)
    # The host would take an id that starts with a dash for an option.
    if not isinstance(resume_id, str) or not resume_id or resume_id.startswith("-"):
        return None
    command = shlex.join([*load_host(session.host).resume, resume_id])
    places = [place for place in (session.cwd, session.project) if place and os.path.isabs(place)]
    if not places:
        return command
    # A worktree or a subdirectory may have been removed since.
    existing = [place for place in places if os.path.isdir(place)]
    directory = existing[0] if existing else places[0]
    return f"cd {shlex.quote(directory)} && {command}"
