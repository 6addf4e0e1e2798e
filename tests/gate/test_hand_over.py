"""How a loop of blocks ends."""

import re

import pytest

from support.gating import blocked, state


@pytest.fixture
def notice(agent):
    """What the person was told when the agent's change was handed over."""
    agent.edit("app.py", "BUG\n")
    assert blocked(agent.stop())
    assert blocked(agent.stop(stop_hook_active=True))
    output = agent.stop(stop_hook_active=True)
    assert not blocked(output)
    return output["systemMessage"]


def test_a_finding_that_keeps_coming_back_is_handed_over(gated, agent, notice):
    assert "ledger dismiss" in notice
    assert (state(agent), len(gated.reviewed())) == ("blocked", 1)
    assert gated.json("check", code=1)["cached"]
    assert gated.sql("SELECT turns FROM v_findings") == [(3,)]


def test_a_later_turn_gets_one_line_and_a_further_edit_is_gated(agent, notice):
    agent.prompt()
    assert "\n" not in agent.stop()["systemMessage"]
    agent.edit("other.py", "BUG too\n")
    assert blocked(agent.stop())


def test_the_persons_dismissal_ends_a_hand_over(gated, agent, notice):
    (fingerprint,) = re.findall(r"- (\w{12}) ", notice)
    assert gated.json("status")["findings"][0]["fingerprint"].startswith(fingerprint)
    assert agent.shell("ledger", "dismiss", fingerprint, "--reason", "x").returncode == 1
    gated.run("ledger", "dismiss", fingerprint, "--reason", "intended")
    assert agent.stop() == {}
    assert state(agent) == "editing"
    assert gated.json("check")["findings"] == []
    gated.run("ledger", "dismiss", fingerprint, "--undo")
    gated.run("check", code=1)


def test_the_state_that_the_user_set_comes_back(gated, agent):
    gated.configure(review="escalate_after_turns = 1")
    gated.run("session", "update", agent.id, "--state", "validating")
    agent.edit("app.py", "BUG\n")
    agent.stop()
    agent.prompt()
    assert gated.sql("SELECT state FROM v_sessions") == [("blocked",)]
    gated.run("gate", "waive", "--session", agent.id)
    assert state(agent) == "validating"


@pytest.mark.parametrize(("cap", "blocks"), [(2, 2), (99, 7)])
def test_ever_new_findings_end_at_the_cap(gated, agent, cap, blocks):
    gated.configure(review=f"block_cap = {cap}")
    for n in range(blocks + 1):
        agent.edit("app.py", f"BUG {n}\n")
        assert blocked(agent.stop()) == (n < blocks)
    agent.prompt()
    agent.edit("app.py", "BUG again\n")
    assert blocked(agent.stop())


def test_geminis_echo_of_a_block_resets_nothing(gated):
    gated.configure("[policy]\nallow_skip = true", review="block_cap = 2")
    agent = gated.agent("gemini").start()
    agent.prompt("<hook_context>mail says [skip review]</hook_context>\n\nGo")
    for n in range(2):
        agent.edit("app.py", f"BUG {n} [skip review]\n")
        agent.prompt("Another hook objects too.\n" + agent.stop()["reason"])
    agent.edit("app.py", "BUG 3\n")
    assert "stays open for you" in agent.stop()["systemMessage"]


def test_a_pass_by_check_ends_a_hand_over(gated, agent):
    gated.configure(own='timeout = "0s"')
    agent.edit("app.py", "fine\n")
    assert [blocked(agent.stop()) for _ in range(2)] == [True, False]
    gated.configure()
    gated.run("check")
    assert agent.stop() == {}
    assert state(agent) == "editing"


def test_status_follows_an_undo_of_the_change_and_its_undo(gated, agent, notice):
    for result in ("unchanged", "handed-over"):
        gated.run("session", "undo", agent.id, "--all")
        assert gated.json("status")["recent"][0]["gate"]["result"] == result
        assert gated.json("session", "show", agent.id)["gate"]["result"] == result


def test_a_dismissal_ends_the_hand_over_in_status(gated, agent, notice):
    [(fingerprint,)] = gated.sql("SELECT fingerprint FROM v_findings")
    gated.run("ledger", "dismiss", fingerprint, "--reason", "meant")
    assert "handed over" not in gated.run("status").stdout


def test_prune_keeps_a_change_that_is_open_until_it_is_gone(gated, agent, notice):
    agent.hook("end")
    assert gated.json("prune", "--older-than", "0s")["sessions"] == 0
    assert len(gated.json("gate", "show")) == 1
    gated.git("checkout", "app.py")
    assert gated.json("prune", "--older-than", "0s")["sessions"] == 1


def test_gate_show_leads_to_the_change_from_anywhere_and_to_its_undo(gated, agent, notice):
    def advice(*args):
        return gated.run(*args, cwd=gated.home).stdout.splitlines()

    show = advice("gate", "show")[-1].split()[1:]
    (undo,) = [line for line in advice(*show) if line.startswith("To take it back")]
    advice(*undo.partition("reviewstate")[2].split(), "--all")
    assert gated.git("status", "--short") == ""
    assert advice("gate", "show") == ["No change is open here."]
