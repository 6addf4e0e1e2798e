"""A person, two agents and everyday git commands, in seeded order. Each line names its author."""

import os
import random
import re

import pytest
from gating import added
from harness import context

SEEDS = range(int(os.environ.get("INTERLEAVING_SEEDS", "2")))
FILES = ("a.py", "b.py")
GIT = (
    "git add -A && git commit -m work",
    "git add -A",
    "git stash && git stash pop",
    "git pull --rebase --autostash",
    "git add -A; git commit -m work; git pull --no-rebase --no-edit",
    "git add -A; git commit -m work; git push",
    "git add -A; git commit -m work; git fetch; git cherry-pick origin/topic",
    "git add -A; git commit -m work; git fetch; git merge --squash origin/topic",
    "git add -A; git commit -m work; git switch -c side-$$",
)


class World:
    def __init__(self, box, seed):
        self.box = box
        self.chance = random.Random(seed)
        self.count = 0
        self.anchors = {name: [f"anchor {name} {n}\n" for n in range(0, 160, 4)] for name in FILES}
        box.commit({n: "".join(f"anchor {n} {k}\n" for k in range(160)) for n in FILES})
        box.git("clone", "-q", "--bare", box.repo, box.root / "origin")
        box.git("remote", "add", "origin", box.root / "origin")
        box.git("push", "-qu", "origin", "main")
        box.git("clone", "-q", box.root / "origin", box.root / "theirs")
        self.agents = {name: box.agent().start() for name in ("one", "two")}
        self.busy = set()
        # For each line, the agents that the rules allow to be charged with it.
        self.chargeable = {}
        self.reviewed = set()

    def line(self, author, chargeable):
        """A new line, and a place for it where nobody else writes."""
        self.count += 1
        name = self.chance.choice(FILES)
        anchor = self.anchors[name].pop(self.chance.randrange(len(self.anchors[name])))
        text = f"{author} wrote {self.count}"
        self.chargeable[text] = chargeable
        print(text, "in", name)
        return name, anchor, f"{anchor}{text}\n"

    def save(self, directory, name, old, new):
        path = directory / name
        path.write_text(path.read_text().replace(old, new))

    def person(self):
        self.save(self.box.repo, *self.line("person", set(self.busy)))

    def colleague(self):
        clone, branch = self.box.root / "theirs", self.chance.choice(["main", "topic"])
        self.box.git("fetch", "-q", cwd=clone)
        self.box.git("checkout", "-q", "--detach", "origin/main", cwd=clone)
        self.save(clone, *self.line("colleague", set()))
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
            agent.replace(*self.line(name, {name}))
        elif kind == "shell":
            self.save(self.box.repo, *self.line(name, set(self.busy)))
            agent.use("Bash", {"command": "./generate"})
        elif kind == "git":
            command = self.chance.choice(GIT)
            print(command, agent.sh(command))
            agent.sh("git cherry-pick --abort")
        else:
            self.stop(name)

    def stop(self, name):
        before = len(self.box.reviewed())
        while "another agent" in context(self.agents[name].stop()):
            pass
        self.busy.discard(name)
        for diff in self.box.reviewed()[before:]:
            for line in added(diff):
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
    still_open = {line for each in gated.json("gate", "show") for line in added(each["diff"])}
    agents_lines = {line for line in world.chargeable if re.match("one|two", line)}
    assert agents_lines <= world.reviewed | still_open
