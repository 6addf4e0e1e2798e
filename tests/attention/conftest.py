import pytest


@pytest.fixture
def busy(box):
    """An agent in the middle of a turn, in a repository with no gate."""
    box.commit({"app.py": "".join(f"line_{n} = {n}\n" for n in range(20))})
    box.run("install", "--host", "claude")
    agent = box.agent().start()
    agent.prompt()
    return agent
