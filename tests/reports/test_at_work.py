"""The files that `who` shows for a turn that is under way."""

import pytest


@pytest.fixture
def agent(box):
    box.commit({"app.py": "one = 1\n"})
    agent = box.agent().start()
    agent.prompt("Count on")
    return agent


def files(box):
    [running] = box.json("who")
    return running["files"]


def test_an_edit_that_was_refused_is_no_changed_file(box, agent):
    agent.write("app.py", "two = 2\n")
    call = {"type": "tool_use", "id": "t", "name": "Write", "input": {"file_path": "refused.py"}}
    agent.log("assistant", [call])
    agent.log("user", [{"type": "tool_result", "tool_use_id": "t", "is_error": True}])
    assert files(box) == ["app.py"]


@pytest.mark.parametrize("exclude", ['["{}"]', '"{}"'], ids=["sound", "unreadable"])
def test_work_in_an_excluded_directory_is_not_shown(box, agent, exclude):
    agent.cwd = box.root / "private"
    box.config.write_text("[hooks]\nexclude = " + exclude.format(agent.cwd))
    agent.write("diary.txt", "Dear diary\n")
    assert files(box) == []
