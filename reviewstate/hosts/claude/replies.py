"""The person's words that Claude files inside a tool's result."""

import re

from reviewstate.core.text.jsontext import Object, as_object
from reviewstate.hosts import entries

_REFUSALS = ("The user doesn't want to ", "Permission for this tool use was denied")
_WORDS_FOLLOW = r"the user said:\s*|following reason for the rejection:\s*"
_ADVICE = "\n\nNote: The user's next message"
_ANSWER = r'(?s)"="(.*?)"(?=, "|\. [A-Z]|\.?$)'


def split_refusal(output: str) -> tuple[str, str]:
    """Split a failed tool's output into the host's text and what the person said, if anything."""
    if not output.startswith(_REFUSALS):
        return output, ""
    found = re.search(_WORDS_FOLLOW, output)
    if found is None:
        return output, ""
    words = output[found.end() :].partition(_ADVICE)[0]
    return output[: found.end()].strip(), words.strip()


def answers_in(record: Object, output: str) -> str:
    """Return the answers in the result of `AskUserQuestion`, one on each line."""
    given = as_object(as_object(record.get("toolUseResult")).get("answers"))
    answers = [entries.text_of(answer) for answer in given.values()]
    return "\n".join(answers or re.findall(_ANSWER, output))
