"""Follow-up reviews, the identity of findings, objections and progress."""

import random

import pytest

from support.gating import added, blocked, working
from support.harness import context


@pytest.fixture
def agent(model):
    """An agent that has been sent back once, for one of two files."""
    agent = working(model)
    agent.write("fine.py", "fine\n")
    agent.write("new.py", "BUG one\n")
    assert blocked(agent.stop())
    return agent


def open_codes(box):
    return [each["code"] for each in box.jobs()[-1]["open_findings"]]


def test_a_follow_up_has_only_what_is_new_with_the_open_findings(model, agent):
    agent.write("new.py", "fixed\n")
    assert agent.stop() == {}
    job = model.jobs()[-1]
    assert (added(job["diff"]), added(job["whole"])) == (["fixed"], ["fine", "fixed"])
    assert open_codes(model) == ["BUG one"]
    assert model.json("check")["cached"]


def test_a_finding_that_is_not_mentioned_stays_open(model, agent):
    agent.write("other.py", "unrelated\n")
    assert "BUG one" in context(agent.stop())


def test_a_follow_up_leaves_out_the_persons_edits(model, agent):
    model.configure(review="escalate_after_turns = 2")
    assert not blocked(agent.stop())
    model.write("fine.py", "fine\nBUG of the person's\n")
    agent.prompt()
    agent.write("new.py", "fixed\n")
    assert agent.stop() == {}


def test_a_failed_review_moves_nothing_forward(model, agent):
    agent.write("new.py", "fixed\n")
    agent.write("more.py", "CRASH\n")
    assert "crashed" in context(agent.stop())
    agent.write("more.py", "fine\n")
    assert agent.stop() == {}
    assert added(model.jobs()[-1]["diff"]) == ["fine", "fixed"]


@pytest.mark.parametrize("why", ["version", "level"])
def test_another_reviewer_or_a_deeper_level_starts_afresh(model, agent, why):
    if why == "version":
        model.configure(own='incremental = true\nversion = "2"')
    agent.write("auth.py" if why == "level" else "other.py", "more\n")
    agent.stop()
    assert (open_codes(model), len(added(model.jobs()[-1]["diff"]))) == ([], 3)


@pytest.mark.parametrize(
    "command", ["mv new.py moved.py", "cat new.py >> fine.py && echo empty > new.py"]
)
def test_a_finding_follows_its_code(model, agent, command):
    agent.sh(command)
    assert blocked(agent.stop())
    assert model.sql("SELECT turns FROM v_findings") == [(2,)]


def test_a_finding_closes_with_its_file(model, agent):
    agent.sh("rm new.py")
    assert agent.stop() == {}
    assert open_codes(model) == []


def test_a_renamed_rule_adds_up_and_stays_dismissed_unless_it_is_worse(model):
    model.configure(own="")
    agent = working(model)
    for number in range(2):
        agent.write("new.py", f"BUG\nmore {number}\n")
        agent.stop()
    ((fingerprint, turns),) = model.sql("SELECT fingerprint, turns FROM v_findings")
    assert turns == 2
    model.run("ledger", "dismiss", fingerprint, "--reason", "intended")
    model.write("new.py", "BUG\n")
    model.run("check")
    model.write("new.py", "BUG\nWORSE\n")
    model.run("check", code=1)


def test_two_findings_of_one_review_never_merge(gated):
    gated.write("new.py", "BUG\nBUG\n")
    one, other = gated.json("check", code=1)["findings"]
    gated.run("ledger", "dismiss", one["fingerprint"], "--reason", "intended")
    assert gated.json("check", code=1)["findings"] == [other]


def test_a_dismissed_finding_is_named_to_the_reviewer(model, agent):
    ((fingerprint,),) = model.sql("SELECT fingerprint FROM v_findings")
    model.run("ledger", "dismiss", fingerprint, "--reason", "intended")
    agent.write("other.py", "more\n")
    assert agent.stop() == {}
    job = model.jobs()[-1]
    assert ([each["code"] for each in job["dismissed"]], job["open_findings"]) == (["BUG one"], [])


def test_a_withdrawal_on_the_agents_word_is_told_and_serves_nobody_else(model, agent):
    assert "on the agent's word" in agent.stop("Be convinced: it is a name.")["systemMessage"]
    assert "agent's word" in model.sql("SELECT detail FROM v_reviews")[-1][0]
    model.run("check", code=1)


def test_an_objection_gets_one_chance_and_then_goes_to_the_person(model, agent):
    assert blocked(agent.stop("It is only a name, as the glossary says."))
    notice = agent.stop("As said.")["systemMessage"]
    assert "The agent says: It is only a name" in notice
    assert len(model.jobs()) == 2
    (finding,) = model.json("gate", "show")[0]["findings"]
    assert finding["objection"] == "It is only a name, as the glossary says."


def test_dismissing_the_last_finding_clears_what_needs_the_person(model, agent):
    for _ in range(2):
        agent.stop()
    (finding,) = model.json("status")["findings"]
    assert f"\n{' ' * 15}{finding['fingerprint'][:12]} " in model.run("status").stdout
    model.run("ledger", "dismiss", finding["fingerprint"], "--reason", "intended")
    assert "Needs you    nothing" in model.run("status").stdout


def test_the_conversation_shows_the_gates_decisions_but_its_json_does_not(model, agent):
    agent.stop("I disagree.")
    shown = model.run("chat", "show", "--session", agent.id).stdout
    assert shown.index("Done.") < shown.index("Sent back") < shown.index("I disagree.")
    assert "Sent back" not in model.run("chat", "show", "--session", agent.id, "--json").stdout


@pytest.mark.parametrize(
    ("review", "blocks"), [("", 6), ("block_cap = 4\nescalate_after_turns = 9", 4)]
)
def test_six_fixes_end_in_a_pass_unless_the_user_set_a_limit(model, review, blocks):
    model.configure(review=review)
    agent = working(model)
    for number in range(30):
        lines = [f"value_{number}_{n} = compute({n})\n" for n in range(70)]
        model.write(f"m{number}.py", "".join(lines) + f"BUG {number}\n" * (number < 6))
    for number in range(blocks):
        assert blocked(agent.stop())
        agent.replace(f"m{number}.py", "BUG", "fixed")
    assert not blocked(agent.stop())
    assert model.reasons()[-1] == ("handed-over" if review else "passed")
    sent = [job["bytes"] for job in model.jobs()]
    assert sum(sent) <= 1.4 * sent[0]
    reviews = model.json("status")["reviews"]
    assert (reviews["follow_ups"], reviews["sent_bytes"]) == (blocks, sum(sent))
    assert reviews["bytes_saved_by_follow_ups"] > 3 * sent[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_forgetful_reviewer_loses_no_finding_and_every_loop_ends(model, seed):
    model.configure(seed)
    chance = random.Random(seed)
    agent = working(model)
    bugs = {f"BUG {n}": f"m{n}.py" for n in range(4)}
    for code, name in bugs.items():
        agent.write(name, f"start {code[4:]}\n{code}\n")
    for stops in range(1, 100):
        output = agent.stop()
        said = context(output) or output.get("systemMessage", "")
        assert all(code in said for code in bugs)
        if not blocked(output):
            break
        step = chance.choice(["fix", "fix", "rename", "add", "nothing"]) if bugs else "nothing"
        code = chance.choice(sorted(bugs) or [""])
        if step == "fix":
            agent.replace(bugs.pop(code), code, "fixed")
        elif step == "rename":
            agent.sh(f"mv {bugs[code]} r{bugs[code]}")
            bugs[code] = f"r{bugs[code]}"
        elif step == "add":
            bugs[f"BUG late {stops}"] = f"late{stops}.py"
            agent.write(f"late{stops}.py", f"BUG late {stops}\n")
    assert stops <= 8
