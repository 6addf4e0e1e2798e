"""Pi replaces `/skill:NAME` in a prompt with the skill's whole text."""

import re

_EXPANDED = r'(?s)<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n(.*))?'


def as_typed(prompt: str) -> str:
    """Return a prompt as it was before that."""
    if not prompt.startswith("<skill "):
        return prompt
    found = re.fullmatch(_EXPANDED, prompt)
    if found is None:
        return prompt
    name, arguments = found.groups(default="")
    return f"/skill:{name} {arguments}".strip()
