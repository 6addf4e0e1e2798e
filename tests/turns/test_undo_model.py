"""Undo and blame against a model that knows who wrote every line.

A person, a colleague, two agents, a formatter and git take turns in seeded order.
"""

import json
import os
import random
import re
from collections import Counter

import pytest

from support import tree
from support.harness import context

# By default, two in which a formatter and a conflict meet, and one of a line that git put back.
SEEDS = range(int(os.environ["UNDO_SEEDS"])) if "UNDO_SEEDS" in os.environ else (38, 164, 183)
COMMIT = "git add -A; git commit -m work"
GIT = (
    COMMIT,
    "git stash -u && git stash pop",
    "git stash -u",
    f"{COMMIT}; git stash pop",
    f"{COMMIT}; git pull --rebase || git rebase --abort",
    f"{COMMIT}; git pull --no-rebase --no-edit",
    f"{COMMIT}; git push",
    f"{COMMIT}; git switch -c side-$(git rev-list --count --all)",
    f"{COMMIT}; git switch -",
    f"{COMMIT}; git rebase main || git rebase --abort",
)


def names_in(text):
    """Each line assigns to a name of its own, which starts with its author."""
    return re.findall(r"(?m)^(\w+_\d+) ?=", text)


class World:
    def __init__(self, box, seed):
        self.box = box
        self.chance = random.Random(seed)
        self.count = 0
        box.commit({name: self.lines("first", 14) for name in ("a.py", "b.py", "c.py")})
        self.theirs = box.root / "theirs"
        box.git("clone", "-q", "--bare", box.repo, box.root / "origin")
        box.git("remote", "add", "origin", box.root / "origin")
        box.git("push", "-qu", "origin", "main")
        box.git("clone", "-q", box.root / "origin", self.theirs)
        self.agents = {name: box.agent().start() for name in ("one", "two")}
        # The lines that each busy agent has written in its turn, and with which kind of tool.
        self.busy = {}
        self.tally = Counter()

    def lines(self, author, count):
        self.count += count
        return "".join(f"{author}_{self.count - n}=call('{n}')\n" for n in range(count))

    def change(self, author, directory):
        """Return a file, a text that it has once, and what is to replace that."""
        path = self.chance.choice(sorted(directory.glob("*.py")))
        text = path.read_text()
        once = [line for line in text.splitlines(keepends=True) if text.count(line) == 1]
        new = self.lines(author, self.chance.randint(1, 3))
        kind = self.chance.choice(["add", "add", "add", "change", "change", "delete", "create"])
        if kind == "create" or not once:
            return directory / f"new{self.count}.py", "", new
        old = self.chance.choice(once)
        return path, old, {"add": old + new, "change": new, "delete": ""}[kind]

    def save(self, path, old, new):
        path.write_text(path.read_text().replace(old, new) if old else new)

    def format(self, path):
        path.write_text(re.sub(r"(\d)=call", r"\1 = call", path.read_text()).replace("'", '"'))

    def person(self):
        kind = self.chance.choice(["save", "save", "save", "git", "format"])
        print("person", kind)
        if kind == "git":
            self.box.agent().sh(self.chance.choice(GIT))  # with no hook, it is only a shell
        elif kind == "format":
            self.format(self.chance.choice(sorted(self.box.repo.glob("*.py"))))
        else:
            self.save(*self.change("person", self.box.repo))

    def colleague(self):
        self.box.git("pull", "-q", cwd=self.theirs)
        self.save(*self.change("colleague", self.theirs))
        self.box.commit(cwd=self.theirs)
        self.box.git("push", "-q", cwd=self.theirs)

    def act(self, name):
        agent = self.agents[name]
        if name not in self.busy:
            agent.prompt()
            self.busy[name] = {}
        kinds = {"edit": 5, "write": 2, "shell": 1, "test": 1, "git": 1, "stop": 5}
        (kind,) = self.chance.choices(list(kinds), kinds.values())
        print(name, kind)
        if kind == "stop":
            self.stop(name)
        elif kind in ("git", "test"):
            agent.sh(self.chance.choice(GIT) if kind == "git" else "true")
        else:
            self.write(name, kind)

    def write(self, name, kind):
        agent = self.agents[name]
        path, old, new = self.change(name, self.box.repo)
        for line in set(names_in(new)) - set(names_in(old)):
            self.busy[name][line] = "shell" if kind == "shell" else "tool"
        if kind == "shell":
            call = agent.begin("Bash", {"command": "./generate"})
            self.save(path, old, new)
            agent.finish(call)
            return
        if not old:
            agent.write(path.name, new)
        elif kind == "edit":
            agent.replace(path.name, old, new)
        else:
            agent.use("Read", {"file_path": str(path)}, path.read_text())
            agent.write(path.name, path.read_text().replace(old, new))
        if self.chance.random() < 0.3:  # the formatter, from a hook
            self.format(path)

    def stop(self, name):
        while "another agent" in context(self.agents[name].stop()):
            pass
        written = self.busy.pop(name)
        for path in self.box.repo.glob("*.py"):
            if not written.keys().isdisjoint(names_in(path.read_text())):
                self.check_blame(path, written)
        if self.chance.random() < 0.6:
            self.undo(self.chance.choice([each for each in self.agents if each not in self.busy]))

    def check_blame(self, path, written):
        lines = path.read_text().splitlines()
        for blamed in self.box.json("blame", path):
            for line in names_in(lines[blamed["line"] - 1]):
                author = self.agents.get(line.partition("_")[0])
                if blamed["certain"]:
                    assert author, f"{line} is called an agent's"
                    assert blamed["session"] == author.id, f"{line} is called the other's"
                if line in written:
                    self.tally[f"lines by {written[line]}"] += 1
                    self.tally[f"lines by {written[line]}, proven"] += blamed["certain"]

    def everyones_lines(self):
        return Counter(names_in("\n".join(p.read_text() for p in self.box.repo.glob("*.py"))))

    def undo(self, name):
        agent = self.agents[name]
        query = f"SELECT DISTINCT turn FROM v_edits WHERE session = '{agent.id}' ORDER BY 1"
        undos = self.box.sql(f"SELECT number FROM turns WHERE session = '{agent.id}' AND undoes")
        turns = [turn for turn in self.box.sql(query) if turn not in undos]
        if not turns:
            return
        (turn,) = self.chance.choice([turns[-1], *turns[-2:]])
        files, lines = tree(self.box.repo), self.everyones_lines()
        done = self.box.run("session", "undo", agent.id, "--turn", turn, code=None)
        print("undo", name, turn, done.stdout)
        assert done.returncode in (0, 1), done.stderr
        self.tally["undos"] += 1
        self.tally["undos, done"] += done.returncode == 0
        if done.returncode:
            assert tree(self.box.repo) == files
        lost = lines - self.everyones_lines()
        assert [line for line in lost if not line.startswith(name)] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_undo_harms_no_one_and_proof_is_never_wrong(box, seed):
    world = World(box, seed)
    for _ in range(36):
        actor = world.chance.choices(["person", "colleague", "one", "two"], [3, 1, 6, 6])[0]
        if actor in world.agents:
            world.act(actor)
        else:
            getattr(world, actor)()
    for name in sorted(world.busy):
        world.stop(name)
    if "UNDO_TALLY" in os.environ:
        with open(os.environ["UNDO_TALLY"], "a") as file:
            print(json.dumps(world.tally), file=file)
