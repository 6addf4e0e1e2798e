"""Printing the results of `doctor`."""

from reviewstate.cli.output import say, show_json, styled, write
from reviewstate.core.text.strings import one_line
from reviewstate.upkeep.diagnosis import Diagnosis

_COLOURS = {"ok": "32", "fixed": "32", "warning": "33", "fault": "1;31"}


def show_diagnoses(diagnoses: list[Diagnosis], wants_json: bool) -> None:
    """Print each check's result, with its remedy below."""
    if wants_json:
        show_json(
            [
                {"check": d.check, "status": d.status, "detail": d.detail, "remedy": d.remedy}
                for d in diagnoses
            ]
        )
        return
    for diagnosis in diagnoses:
        status = styled(diagnosis.status.ljust(8), _COLOURS[diagnosis.status])
        write(f"{status}{one_line(diagnosis.check)}: {one_line(diagnosis.detail, 1000)}\n")
        if diagnosis.remedy:
            say(f"        {diagnosis.remedy}")
