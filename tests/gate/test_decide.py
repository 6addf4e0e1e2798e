"""`decide` does what the table in docs/gate.md says."""

import re

import pytest

from reviewstate.config.layer import Layer
from reviewstate.config.load import Config
from reviewstate.findings.finding import Finding
from reviewstate.gate.decide import Move, ReviewResult, StopFacts, decide
from reviewstate.model.gate import Action, GateState, HandOver, Reason
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.policy import policy_of

from support import CHECKOUT

WORKING = GateState("s")
STATES = {
    "working": WORKING,
    "sent back": WORKING._replace(blocks=1),
    "handed over": WORKING._replace(hand_over=HandOver("earlier")),
}
MOMENT = StopFacts(over_budget=False, may_block=True)
FINDINGS = (Finding("rule", "file"),)
POLICY = policy_of(Config(Layer("", "", True)))
CONDITIONS = {
    "": {},
    "the policy allows errors": {"reviewer_error": "allow", "internal_error": "allow"},
    "the turn used no tool": {"may_have_changed": False},
    "a limit is reached, and `on_block_cap` is `allow`": {"may_block": False, "block_cap": "allow"},
    "fewer findings block than before, and no limit of yours is reached": {
        "over_budget": True,
        "blocks": POLICY.most_blocks,
        "blocking": 2,
    },
    "the findings are over budget": {"over_budget": True},
    "the last review failed too": {"errors": 1},
    "the blocks are at `block_cap`": {"blocks": POLICY.most_blocks},
    "the host allows no more blocks": {"may_block": False},
}


def transitions():
    _, section = (CHECKOUT / "docs/gate.md").read_text().split("## How the gate decides")
    lines = re.findall(r"(?m)^\| (.*) \|$", section)
    for line in lines[1:]:
        befores, reasons, *rest = (cell.strip() for cell in line.split("|"))
        for before in STATES if befores == "any" else befores.split(", "):
            for reason in re.findall(r"`(.*?)`", reasons):
                yield before, reason, *rest


def standing(state):
    if state.hand_over:
        return "handed over"
    return "sent back" if state.blocks else "working"


def decided(state, outcome, **facts):
    records = (state, ReviewResult(outcome, "change"), MOMENT, POLICY)
    return decide(
        *(each._replace(**{k: facts[k] for k in facts.keys() & each._fields}) for each in records)
    )


@pytest.mark.parametrize(
    ("before", "reason", "condition", "then", "after", "logged"), list(transitions())
)
def test_the_table(before, reason, condition, then, after, logged):
    state, decision = decided(
        STATES[before], Outcome(Reason(reason), findings=FINDINGS), **CONDITIONS[condition]
    )
    assert decision.action == {"stops": Action.ALLOW, "goes on": Action.BLOCK}[then]
    assert standing(state) == after
    assert decision.reason == (reason if logged == "the same" else logged.strip("`"))


def test_the_table_has_every_result():
    assert {row[1] for row in transitions()} == set(Reason) - {Reason.HANDED_OVER}


@pytest.mark.parametrize("reason", Reason)
def test_a_change_is_closed_only_when_nothing_is_owed(reason):
    outcome = Outcome(reason)
    _, decision = decided(WORKING, outcome)
    assert (decision.move == Move.LET_THROUGH) == outcome.owes_nothing


def test_an_error_that_the_project_caused_is_never_waived():
    outcome = Outcome(Reason.REVIEWER_ERROR, caused_by_project=True)
    lenient = {"reviewer_error": "allow", "block_cap": "allow", "may_block": False}
    assert decided(WORKING, outcome, **lenient)[1].reason == Reason.HANDED_OVER
