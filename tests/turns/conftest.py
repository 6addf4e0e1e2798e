import pytest


@pytest.fixture
def repo(box):
    """A checkout with the gate off, in which turns are recorded by default."""
    box.commit({"app.py": "".join(f"line {n}\n" for n in range(10))})
    return box


@pytest.fixture
def coder(repo):
    agent = repo.agent().start()
    agent.prompt("Rename the second line.")
    agent.replace("app.py", "line 1\n", "the agent's line\n")
    return agent
