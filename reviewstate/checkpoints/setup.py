"""Running the user's set-up command when a draft's dependency manifests have changed."""

from reviewstate.checkpoints.layout import workspace_of
from reviewstate.checkpoints.trees import content_digest, draft_files
from reviewstate.context import Context
from reviewstate.model.checkpoints import Module
from reviewstate.reviewers.policy import matches
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.util.errors import ToolError
from reviewstate.util.run import environment, require_program, run
from reviewstate.util.times import parse_seconds

_MANIFESTS = (
    "package.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "pyproject.toml",
    "requirements*.txt",
    "uv.lock",
    "poetry.lock",
    "pipfile",
    "cargo.toml",
    "cargo.lock",
    "go.mod",
    "gemfile",
    "composer.json",
    "pom.xml",
)


def set_up_drafts(context: Context, store: Store, session_id: str) -> None:
    """Run the user's set-up command, if a manifest has changed since it last succeeded.

    A failure is only a warning, and is also put in the transcript.
    """
    settings = context.config().modules
    command = settings.setup
    if not command:
        return
    with store.read() as tx:
        modules = tx.workspaces.modules(session_id)
    if all(_manifests_digest(store, session_id, module) == module.manifests for module in modules):
        return

    try:
        argv = [require_program(command[0]), *command[1:]]
        seconds = parse_seconds(settings.setup_timeout)
        result = run(argv, workspace_of(store, session_id), environment(), seconds)
        if result.code:
            raise ToolError(result.complaint)
    except ToolError as error:
        text = f"The set-up command {command[0]} failed: {redact(str(error))}"
        with store.transaction() as tx:
            tx.chat.append(session_id, text, kind="system", event={"type": "setup.failed"})
        context.warn(text)
        return

    # The manifests are hashed again, because installing may itself write a lock file.
    digests = {module.id: _manifests_digest(store, session_id, module) for module in modules}
    with store.transaction() as tx:
        for module in tx.workspaces.modules(session_id):
            tx.workspaces.save_module(session_id, module._replace(manifests=digests.get(module.id)))


def _manifests_digest(store: Store, session_id: str, module: Module) -> str | None:
    """Hash a draft's dependency manifests, or return None if it has none."""
    draft = draft_files(store, session_id, module)
    found = {path: file for path, file in draft.items() if matches(path, _MANIFESTS)}
    if not found:
        return None
    return content_digest(found)
