"""Telling an answer that asks the person something from one that only reports."""

import re

# An agent may follow its question with options or a recommendation, but not with a whole report.
_ENDING_CHARS = 600
_FENCED = r"(?ms)^\s*```.*?(^\s*```|\Z)"
_QUOTED = r'`[^`\n]*`|"[^"\n]*"|“[^”\n]*”'
_HEADING_OR_TABLE_OR_QUOTE = r"\s*[#|>]"
_SENTENCE_END = r"(?<=[.!?])[*_)]*\s+|(?<=[。！？])"  # noqa: RUF001
_QUESTION_MARK = r"[?？][*_)]*$"  # noqa: RUF001
_COURTESY = (
    r"(?i)\b(anything|something) (else|more|further)\b|\bany (other|more|further) \w+"
    r"|\bany questions\b|\bwhat(\'s| is)? next\b|\bwhat else\b|\bhow (else )?(can|may) I help\b"
    r"|\bwhat (can I help|would you like (me )?to (work on|do next)|would you like next)"
    r"|\b(does|did) (that|this) help\b"
)
# As in "Why did it fail? Because ...", or a list of questions with their answers.
_OWN_ANSWER = r"(?i)\W*(yes|no|because)\b"


def question_in(answer: str) -> str | None:
    """Return the last question that the end of an answer puts to the person, if there is one."""
    prose = re.sub(_FENCED, "", answer[-20_000:])
    following = ""
    for sentence in reversed(_sentences(prose)):
        if len(following) > _ENDING_CHARS:
            break
        if _asks(sentence) and not re.match(_OWN_ANSWER, following):
            return sentence.lstrip("-*_ ").rstrip("*_")
        following = f"{sentence} {following}"
    return None


def _sentences(prose: str) -> list[str]:
    """Split the lines that are the agent's own running text."""
    sentences = []
    for line in prose.splitlines():
        if re.match(_HEADING_OR_TABLE_OR_QUOTE, line):
            continue
        # A question mark in code or in a quotation ends no sentence of the agent's.
        masked = re.sub(_QUOTED, lambda found: "x" * len(found[0]), line)
        start = 0
        for end in re.finditer(_SENTENCE_END, masked):
            sentences.append(line[start : end.end()].strip())
            start = end.end()
        sentences.append(line[start:].strip())
    return list(filter(None, sentences))


def _asks(sentence: str) -> bool:
    if not re.search(_QUESTION_MARK, sentence):
        return False
    # "Shall I push, or is there anything else?" asks something before its courtesy.
    first_clause = re.split(r",? or ", sentence)[0]
    return not re.search(_COURTESY, first_clause)
