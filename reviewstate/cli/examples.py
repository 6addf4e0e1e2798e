"""The examples in the help of the everyday commands, which the reference repeats."""

# A group's help lists these commands before its others, in this order.
EXAMPLES = {
    "status": ["status", "status --since 7d", "status --watch"],
    "web": ["web", "web --no-open --port 0"],
    "gate on": ["gate on", 'gate on --run "make e2e"', "gate on codex"],
    "gate show": ["gate show"],
    "check": ["check", "check --base origin/main"],
    "session list": ["session list --since 7d --project ."],
    "session show": ["session show last"],
    "session diff": ["session diff last --turn 2"],
    "session undo": ["session undo last --dry-run"],
    "session brief": ["session brief last"],
    "search": ['search "why do small orders pay shipping"', "search get_token --exact"],
    "blame": ["blame billing.py:42", "blame billing.py"],
    "mail send": ['mail send --to claude-shop-1 --kind request "Rebase onto main."'],
    "mail ask": ['mail ask --to codex-shop-1 "Which port do the tests use?"'],
    "mail read": ["mail read"],
}


def examples_of(command: str) -> list[str]:
    """List the example lines of a command, or of all the commands in a group."""
    own = [lines for name, lines in EXAMPLES.items() if command in (name, name.split()[0])]
    return [f"reviewstate {line}" for lines in own for line in lines]
