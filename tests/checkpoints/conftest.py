from pathlib import Path

import pytest

SPEC = "id: sales.orders\r\nstatus: draft  # for now\r\n"


@pytest.fixture
def repo(box):
    """A sandbox in whose repository session `s` works."""
    box.commit({"app.py": "one\n", ".gitignore": "*.log\n"})
    box.run("session", "create", "--id", "s")
    return box


@pytest.fixture
def draft(box):
    """The draft of the one module of session `s`."""
    for name in (
        "spec/module.yaml",
        "node_modules/x.js",
        "dist/x.js",
        "env/pyvenv.cfg",
        ".git/HEAD",
    ):
        box.write(f"dist/orders/{name}", SPEC)
    made = box.json("session", "create", "--id", "s", "--module", "sales.orders=dist/orders")
    return Path(made["modules"][0]["path"])
