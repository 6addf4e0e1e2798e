"""ShellCheck's `json1`."""

from reviewstate.reviewers.formats import Report, explained, failure, finding_at, json_of
from reviewstate.util.jsontext import as_object, as_objects, as_text
from reviewstate.util.run import Completed

MERGED = False


def read(result: Completed) -> Report:
    """Return what ShellCheck found. An exit code above 1 is its own failure."""
    if result.code > 1:
        raise failure(result, "shellcheck failed")
    findings = [
        finding_at(
            as_text(comment.get("file")),
            comment.get("line"),
            f"SC{comment.get('code')}",
            as_text(comment.get("message")),
            last_line=comment.get("endLine"),
            blocks=comment.get("level") in ("error", "warning"),
        )
        for comment in as_objects(as_object(json_of(result)).get("comments"))
    ]
    return Report(explained(result, findings))
