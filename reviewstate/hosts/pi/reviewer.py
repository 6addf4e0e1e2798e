"""Pi as a reviewer.

Its tools read any path, and its search goes through secret files too. So it works in a copy of
the repository's ordinary files, and `guard.js` keeps it in there.
"""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from reviewstate.hosts.pi import HOST
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.review_provider import no_model_chosen, require_same_provider
from reviewstate.hosts.reviewer import (
    Assignment,
    ModelReviewer,
    ReviewerCommand,
    as_texts,
    merged,
    read_settings,
    write_text,
)
from reviewstate.util.jsontext import Object, as_text

_GUARD = Path(__file__).with_name("guard.js")
_SYSTEM_PROMPT = "You review a change to a program. Your tools can read and search its files.\n"
_ONE_MODEL = r"[^*?\[/]+/[^*?\[]+"
_THINKING_LEVEL = r":(off|minimal|low|medium|high|xhigh|max)$"


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run with the user's login and model, and nothing else of theirs."""
    scratch = os.path.realpath(assignment.scratch)
    model_options = _model_options(assignment)
    copy = copy_for_review(assignment, instructions={".pi"})
    system_prompt = os.path.join(scratch, "system.md")
    write_text(system_prompt, _SYSTEM_PROMPT)

    # Unless it is offline, Pi installs the packages that the user's settings list.
    argv = ["pi", "--print", "--offline", "--no-session", "--no-approve", *model_options]
    argv += ["--no-extensions", "--extension", str(_GUARD), "--no-builtin-tools"]
    argv += ["--no-context-files", "--no-skills", "--no-prompt-templates"]
    # These take the place of the user's SYSTEM.md and APPEND_SYSTEM.md.
    argv += ["--system-prompt", system_prompt, "--append-system-prompt", os.devnull]
    location = "your working directory; name them by relative paths"
    prompt = assignment.prompt(location, assignment.write_whole_diff(copy))
    # Pi trims its input, and would take the diff's last white space.
    return ReviewerCommand(argv, copy, {}, f"{prompt}\nReview as asked above.")


def _model_options(assignment: Assignment) -> list[str]:
    """Return the options that name the user's model.

    Without them, Pi would fall back from an unusable model to any for which it has a key.
    """
    if assignment.model:
        return []
    user_settings = read_settings(os.path.join(HOST.home(), "settings.json"))
    chosen = _chosen_model(user_settings)
    if not chosen:
        raise no_model_chosen(HOST.name)
    in_project = merged(user_settings, *assignment.project_settings(".pi/settings.json"))
    require_same_provider(HOST.name, chosen, _chosen_model(in_project))
    provider, _, model = chosen.partition("/")
    return ["--provider", provider, "--model", model]


def _chosen_model(settings: Object) -> str:
    """Return the `PROVIDER/MODEL` with which Pi starts, or nothing if the settings do not say."""
    provider = as_text(settings.get("defaultProvider"))
    model = as_text(settings.get("defaultModel"))
    enabled = as_texts(settings.get("enabledModels"))
    if provider and model and _is_enabled(provider, model, enabled):
        return f"{provider}/{model}"
    if enabled and re.fullmatch(_ONE_MODEL, enabled[0]):
        return enabled[0]
    return ""


def _is_enabled(provider: str, model: str, patterns: list[str]) -> bool:
    if not patterns:
        return True
    for pattern in patterns:
        glob = re.sub(_THINKING_LEVEL, "", pattern)
        if fnmatchcase(model, glob) or fnmatchcase(f"{provider}/{model}", glob):
            return True
    return False


REVIEWER = ModelReviewer(invocation)
