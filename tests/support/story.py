"""A morning with four agents in one shop. They are stand-ins; the hooks and the tools are real."""

PROJECT = {
    ".gitignore": "__pycache__\n.pytest_cache\n.ruff_cache\n",
    "pyproject.toml": '[tool.ruff]\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "billing.py": (
        '"""What a customer owes, in cents."""\n\n\n'
        "def total(prices: list[int]) -> int:\n"
        '    """Add up the prices of a cart."""\n'
        "    return sum(prices)\n"
    ),
    "tests/test_billing.py": (
        "from billing import total\n\n\n"
        "def test_an_empty_cart_is_free():\n    assert total([]) == 0\n\n\n"
        "def test_prices_add_up():\n    assert total([4000, 2500]) == 6500\n"
    ),
}
WITH_SHIPPING = (
    '"""What a customer owes, in cents."""\n\n'
    "import math\n\n"
    "SHIPPING = 490\n"
    "FREE_FROM = 5000\n\n\n"
    "def total(prices: list[int]) -> int:\n"
    '    """Add up the prices of a cart, with shipping."""\n'
    "    goods = sum(prices)\n"
    "    if goods >= FREE_FROM:\n"
    "        return goods\n"
    "    return goods + SHIPPING\n"
)
ANSWER = (
    "Orders under €50 now pay **€4.90** for shipping.\n\n"
    "- `FREE_FROM` is 5000, because the carrier's flat rate ends at €50.\n"
    "- An empty cart still costs nothing."
)


def set_up(box):
    """Commit the project, and turn the gate on. Return what `gate on` says."""
    box.repo = box.home / "code/shop"
    box.repo.mkdir(parents=True)
    box.commit(PROJECT)
    box.run("install", "--host", "claude")
    return box.run("gate", "on").stdout


def break_a_test(box):
    """Return an agent whose change has a lint error and breaks a test, and what it is told."""
    agent = box.agent().start()
    agent.prompt("Charge shipping on small orders.")
    agent.write("billing.py", WITH_SHIPPING)
    return agent, agent.stop("Done: small orders pay for shipping.")["reason"]


def mend_it(agent):
    agent.replace("billing.py", "import math\n\n", "")
    agent.replace("billing.py", "if goods >= FREE_FROM", "if not prices or goods >= FREE_FROM")
    test = "\n\ndef test_a_small_order_pays_shipping():\n    assert total([1000]) == 1490\n"
    agent.replace("tests/test_billing.py", "6500\n", "6500\n" + test)
    return agent.stop(ANSWER)


def others_get_stuck(box):
    """Start three more agents: one at a permission prompt, one that asks, one that has failed."""
    deployer, asker, failed = (box.agent().start() for _ in range(3))
    deployer.prompt("Release the new checkout.")
    deployer.begin("Bash", {"command": "make deploy"})
    deployer.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "make deploy"})
    asker.prompt("Move the orders to the new schema.")
    question = "May I drop the old orders table? Nothing reads it any more."
    asker.shell("mail", "send", "--to", "user", "--kind", "request", question)
    failed.prompt("Translate the invoices.")
    failed.hook("StopFailure", last_assistant_message="API Error: 429 rate limit reached")
    return deployer, asker, failed
