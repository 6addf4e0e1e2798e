"""Telling whether a process lives."""

from reviewstate.system import process


def test_liveness_needs_proof_of_death():
    pid, started, namespace, boot = process.own_token().split("|")
    assert process.is_alive(process.own_token())
    assert not process.is_alive(f"{pid}|{started}0|{namespace}|{boot}")
    assert process.is_alive(f"{2**22 + 9}|1|pid:[1]|{boot}")


def test_a_command_name_cannot_confuse_the_reading_of_proc():
    fields = " ".join(map(str, range(4, 30)))
    assert process.parse_stat(7, f"7 (a) Z (b) S {fields}") == (7, 4, "22", False, False)


def test_a_line_of_ps_gives_a_process_and_its_arguments():
    row = process.parse_ps("  7     1 Z+   Fri Dec  4 09:00:00 2026 node gemini\n")[7]
    assert row == ((7, 1, "Fri Dec 4 09:00:00 2026", True, False), ["node", "gemini"])
