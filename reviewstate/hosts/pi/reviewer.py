"""Pi as a reviewer.

Its tools read any path, and its search goes through secret files too. So it works in a copy of
the repository's ordinary files, and `guard.js` keeps it in there.
"""

import os
from pathlib import Path

from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.reviewer import Assignment, Invocation, ModelReviewer, write_text

_GUARD = Path(__file__).with_name("guard.js")
_SYSTEM_PROMPT = "You review a change to a program. Your tools can read and search its files.\n"


def invocation(assignment: Assignment) -> Invocation:
    """Prepare a run with the user's login and model, and nothing else of theirs."""
    scratch = os.path.realpath(assignment.scratch)
    copy = copy_for_review(assignment, instructions={".pi"})
    system_prompt = os.path.join(scratch, "system.md")
    write_text(system_prompt, _SYSTEM_PROMPT)

    # Unless it is offline, Pi installs the packages that the user's settings list.
    argv = ["pi", "--print", "--offline", "--no-session", "--no-approve"]
    argv += ["--no-extensions", "--extension", str(_GUARD), "--no-builtin-tools"]
    argv += ["--no-context-files", "--no-skills", "--no-prompt-templates"]
    # These take the place of the user's SYSTEM.md and APPEND_SYSTEM.md.
    argv += ["--system-prompt", system_prompt, "--append-system-prompt", os.devnull]
    location = "your working directory; name them by relative paths"
    prompt = assignment.prompt(location, assignment.write_whole_diff(copy))
    # Pi trims its input, and would take the diff's last white space.
    return Invocation(argv, copy, {}, f"{prompt}\nReview as asked above.")


REVIEWER = ModelReviewer(invocation)
