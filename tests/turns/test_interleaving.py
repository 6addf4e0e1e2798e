"""A person, two agents and everyday git commands, in seeded order. Each line names its author."""

import os
import random
import re
import time
from unittest import mock

import pytest

from support.harness import context

SEEDS = range(int(os.environ.get("INTERLEAVING_SEEDS", "2")))
FILES = ("a.py", "b.py")
COMMIT = "git add -A; git commit -m work"
GIT = (
    COMMIT,
    "git add -A",
    "git stash && git stash pop",
    "git stash -u",
    f"{COMMIT}; git stash pop",
    "git pull --rebase --autostash",
    f"{COMMIT}; git pull --no-rebase --no-edit",
    f"{COMMIT}; git push",
    f"{COMMIT}; git fetch; git cherry-pick origin/topic || git cherry-pick --abort",
    f"{COMMIT}; git fetch; git merge --squash origin/topic",
    f"{COMMIT}; git switch -c side-$$",
    f"{COMMIT}; git switch -",
)


def changes(diff):
    """The lines that a patch adds and removes, each with its sign."""
    return re.findall(r"(?m)^(?!\+\+\+ |--- )([+-].*)$", diff)


class World:
    def __init__(self, box, seed):
        self.box = box
        self.chance = random.Random(seed)
        self.count = 0
        # Here each change has a place to itself, or is next to another: so git meets no conflict.
        self.free = [(name, f"anchor {name} {n}\n") for name in FILES for n in range(0, 160, 4)]
        self.chance.shuffle(self.free)
        box.commit({n: "".join(f"anchor {n} {k}\n" for k in range(160)) for n in FILES})
        box.git("clone", "-q", "--bare", box.repo, box.root / "origin")
        box.git("remote", "add", "origin", box.root / "origin")
        box.git("push", "-qu", "origin", "main")
        box.git("clone", "-q", box.root / "origin", box.root / "theirs")
        self.agents = {name: box.agent().start() for name in ("one", "two")}
        self.busy = set()
        # For each change, the agents that the rules allow to be charged with it.
        self.chargeable = {}
        self.by_agents = set()
        self.reviewed = set()
        # The lines that have been added here since git last ran.
        self.recent = []

    def change(self, author, chargeable):
        """Return a file, a text in it, and what is to replace that."""
        self.count += 1
        text = f"{author} wrote {self.count}\n"
        name, old = self.free.pop()
        kind = self.chance.choice(["add", "add", "beside", "beside", "change", "delete", "create"])
        if kind == "create":
            name, old = f"new{self.count}.py", ""
        elif kind == "beside" and self.recent and author != "colleague":
            name, old = self.chance.choice(self.recent)
        new = {"change": text, "delete": ""}.get(kind, old + text)
        made = {f"+{text.strip()}"} if new else set()
        if old not in new:
            made.add(f"-{old.strip()}")
        if new and author != "colleague":
            self.recent.append((name, text))
        self.chargeable |= dict.fromkeys(made, chargeable)
        if author in self.agents:
            self.by_agents |= made
        print(author, kind, name, sorted(made))
        return name, old, new

    def save(self, directory, name, old, new):
        path = directory / name
        path.write_text(path.read_text().replace(old, new) if old else new)

    def person(self):
        self.save(self.box.repo, *self.change("person", set(self.busy)))

    def colleague(self):
        clone, branch = self.box.root / "theirs", self.chance.choice(["main", "topic"])
        self.box.git("fetch", "-q", cwd=clone)
        self.box.git("checkout", "-q", "--detach", "origin/main", cwd=clone)
        self.save(clone, *self.change("colleague", set()))
        with mock.patch.dict(self.box.env, GIT_COMMITTER_DATE=f"{time.time() - 600:.0f} +0000"):
            self.box.commit(cwd=clone)
        self.box.git("push", "-qf", "origin", f"HEAD:refs/heads/{branch}", cwd=clone)

    def act(self, name):
        agent = self.agents[name]
        if name not in self.busy:
            agent.prompt()
            self.busy.add(name)
        kind = self.chance.choice(["edit", "edit", "shell", "git", "git", "stop", "stop"])
        print(name, kind)
        if kind == "edit":
            file, old, new = self.change(name, {name})
            if old:
                agent.replace(file, old, new)
            else:
                agent.write(file, new)
        elif kind == "shell":
            self.save(self.box.repo, *self.change(name, set(self.busy)))
            agent.use("Bash", {"command": "./generate"})
        elif kind == "git":
            command = self.chance.choice(GIT)
            print(command, agent.sh(command))
            self.recent.clear()
        else:
            self.stop(name)

    def stop(self, name):
        before = len(self.box.reviewed())
        while "another agent" in context(self.agents[name].stop()):
            pass
        self.busy.discard(name)
        for diff in self.box.reviewed()[before:]:
            for line in changes(diff):
                assert name in self.chargeable.get(line, ()), f"{name} was charged with {line!r}"
                self.reviewed.add(line)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_line_is_charged_to_the_wrong_agent_and_none_escapes(gated, seed):
    world = World(gated, seed)
    for _ in range(40):
        actor = world.chance.choice(["person", "colleague", "one", "one", "two", "two"])
        if actor in world.agents:
            world.act(actor)
        else:
            getattr(world, actor)()
    for name in sorted(world.busy):
        world.stop(name)
    assert "internal-error" not in gated.reasons()
    still_open = {line for each in gated.json("gate", "show") for line in changes(each["diff"])}
    lost = world.by_agents - world.reviewed - still_open
    assert not lost
