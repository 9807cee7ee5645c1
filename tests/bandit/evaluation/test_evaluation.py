"""The estimates against their formulas, the interval's coverage, and what is reported."""

import json
import math
import warnings
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import graphbandit as gb
from graphbandit.cli import app
from graphopt import InputError, InputWarning


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(rounds):
    """Write a log as its manual describes it, from (x, chances, rewards or None)."""
    start = {"version": 1, "actions": ["a", "b", "c"], "features": {"x": None}}
    lines = [("start", start)]
    for t, (x, chances, rewards) in enumerate(rounds):
        decided = {"context": {"x": x}, "available": None, "action": "a", "probability": 0.5}
        lines.append(("decision", {"id": str(t), "chances": chances} | decided))
        lines += [] if rewards is None else [("feedback", {"id": str(t), "rewards": rewards})]
    records = ({"type": t, "session": "s", "n": n, "time": 0} | r for n, (t, r) in enumerate(lines))
    Path("log.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return "log.jsonl"


ROUNDS = [
    (0, {"a": 0.5, "b": 1.0}, {"a": 1.0, "b": 0.0}),
    (1, {"a": 0.25, "b": 0.5}, {"a": 3.0}),
    (2, {"a": 0.5, "b": 0.5}, None),
    (3, {"a": 0.5, "b": 0.5}, {}),
]


def test_the_estimates_follow_their_formulas():
    result = gb.evaluate(written(ROUNDS), {"a": 0.5, "b": 0.5}, model=lambda c: {"a": c["x"]})
    # The weights are 1 and 0.5 in the first round, and 2 in the second.
    assert (result.value, result.plain) == pytest.approx((7 / 3.5, 7 / 3))
    assert result.doubly_robust == pytest.approx((0.5 * (0 + 1 + 3) + 1 * 1 + 2 * 2) / 3)
    assert result.effective_size == pytest.approx(3.5**2 / (1.5**2 + 2**2))
    assert (result.rounds, result.unanswered, result.unsupported) == (3, 1, 0)
    assert 0 <= result.low < result.value < result.high <= 3


def test_choices_that_could_never_be_seen_are_reported_and_widen_the_interval():
    log = written([(t % 4, {"a": 1.0}, {"a": float(t > 0)}) for t in range(400)])
    with pytest.warns(InputWarning, match="25% of the target's choices could never be seen"):
        result = gb.evaluate(log, lambda context: "c" if context["x"] == 3 else "a")
    assert result.unsupported == 0.25
    assert 0.72 < result.low < 0.75
    with pytest.warns(InputWarning, match="100%"):
        nothing = gb.evaluate(log, "c")
    assert math.isnan(nothing.value)
    assert (nothing.low, nothing.high, nothing.effective_size) == (0, 1, 0)


def test_a_log_without_a_click_does_not_pass_for_certainty():
    with pytest.warns(InputWarning, match="every reward in .* is 0"):
        assert gb.evaluate(written([(0, {"a": 1.0}, {"a": 0.0})] * 5), "a").high == 0


def test_the_learnt_model_steadies_a_short_log():
    log = written([(0, {"a": 0.5, "b": 1}, {"a": 1} if t % 4 else {"b": 2}) for t in range(1, 41)])
    result = gb.evaluate(log, "a")
    assert result.plain == 1.5
    assert result.doubly_robust == pytest.approx(1.0, abs=0.05)


def test_side_rewards_that_were_never_given_are_reported():
    log = written([(0, {"a": 1.0, "b": 1.0}, {"ab"[t % 2]: t}) for t in range(10)])
    with pytest.warns(InputWarning, match="only 50% of the target's rewards"):
        gb.evaluate(log, "a")


def test_the_interval_covers_the_truth_when_a_few_rounds_have_most_weight():
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(100):
        rare = rng.random(150) < 0.3
        chances, means = np.where(rare, 0.1, 1.0), np.where(rare, 0.8, 0.99)
        seen, rewards = rng.random(150) < chances, rng.random(150) < means
        rows = zip(chances.tolist(), seen.tolist(), rewards.tolist(), strict=True)
        rounds = [(0, {"a": c, "b": 1}, {"a": int(r)} if s else {"b": 0}) for c, s, r in rows]
        result = gb.evaluate(written(rounds), "a", model=lambda _: {})
        covered.append(result.low <= 0.3 * 0.8 + 0.7 * 0.99 <= result.high)
        widths.append(result.high - result.low)
    assert sum(covered) >= 90
    assert np.mean(widths) < 0.3


def served(rounds=300, **options):
    """Action a reveals both, and b pays x. The policy soon prefers one of them."""
    rng = np.random.default_rng(0)
    agent = gb.Agent(["a", "b"], {"x": float}, graph=[[1, 1], [0, 1]], seed=0, **options)
    for x in rng.random(rounds).tolist():
        choice = agent.decide({"x": x})
        agent.learn(choice, {"a": 1 - x, "b": x} if choice.action == "a" else x)
    return agent


def test_an_agents_own_log_gives_the_value_of_other_policies():
    agent = served(log="log.jsonl", min_probability=0.2)
    x = np.random.default_rng(0).random(300)
    for target, rewards in (("a", 1 - x), ("b", x)):
        result = gb.evaluate("log.jsonl", target)
        assert result.low < rewards.mean() < result.high < result.low + 0.2
    assert 0.65 < gb.evaluate("log.jsonl", agent).value < np.maximum(x, 1 - x).mean()
    fixed = gb.evaluate("log.jsonl", "a")
    assert abs(fixed.doubly_robust - (1 - x).mean()) < 0.02
    assert fixed.doubly_robust != gb.evaluate("log.jsonl", "a", model=lambda _: {}).doubly_robust


@pytest.mark.parametrize("policy", ["squarecb", "ftrl", lambda o: gb.FALCON(o, 99, seed=0)])
def test_an_agent_as_target_stands_still(policy):
    agent = served(16, policy=policy)
    gb.save_policy(agent, "before")
    log = written([(0.9, {"a": 1, "b": 1}, {"a": 0, "b": 1})] * 50)
    value = gb.evaluate(log, agent).value
    gb.save_policy(agent, "after")
    assert Path("before").read_bytes() == Path("after").read_bytes()
    choice = agent.decide({"x": 0.9})
    assert value == pytest.approx(
        choice.probability if choice.action == "b" else 1 - choice.probability
    )


def test_a_target_keeps_to_what_was_available():
    agent = gb.Agent(["a", "b", "c"], policy="uniform", graph=np.ones((3, 3)), log="log.jsonl")
    agent.learn(agent.decide(available=["a", "b"]), {"a": 1, "b": 0})
    assert gb.evaluate("log.jsonl", agent).plain == 0.5
    agent.remove_actions(["a"])
    agent.learn(agent.decide(), {"b": 3, "c": 0})
    assert gb.evaluate("log.jsonl", lambda _, available: available[0]).plain == (1 + 3) / 2


def test_an_agent_as_target_keeps_to_the_actions_that_the_round_had():
    agent = gb.Agent(["a"], policy="uniform", log="log.jsonl")
    agent.learn(agent.decide(), 1)
    agent.add_actions(["b"], graph=np.ones((2, 2)))
    agent.learn(agent.decide(), {"a": 0, "b": 4})
    assert gb.evaluate("log.jsonl", agent).plain == (1 + 2) / 2
    agent.log = None
    agent.add_actions(["c"])
    with pytest.warns(InputWarning, match="could never be seen"):
        assert gb.evaluate("log.jsonl", agent).unsupported == pytest.approx((1 / 2 + 1 / 3) / 2)


@pytest.mark.parametrize(
    ("cause", "target"),
    [
        ("unknown action 'd'", "d"),
        ("line 2: unknown action 'A'", lambda _: "A"),
        ("sum to 1", {"a": 0.5}),
        ("sum to 1", {"a": 2, "b": -1}),
        ("must give a name", lambda _: None),
        ("knows no names", gb.Uniform(3)),
        ("unknown feature 'y'", gb.Agent(["a"], {"y": float})),
    ],
)
def test_a_bad_target_is_refused(cause, target):
    with pytest.raises(InputError, match=cause):
        gb.evaluate(written(ROUNDS), target)


def test_a_log_that_cannot_be_weighted_is_refused():
    served(3, policy="thompson", log="drawn.jsonl")
    with pytest.raises(InputError, match="gives no probabilities"):
        gb.evaluate("drawn.jsonl", "a")
    with pytest.raises(InputError, match="1 decisions, and no reward"):
        gb.evaluate(written(ROUNDS[2:3]), "a")


def test_the_command_takes_an_action_or_a_saved_agent():
    def run(*options):
        with warnings.catch_warnings(action="ignore"):
            return CliRunner().invoke(app, ["evaluate", written(ROUNDS), *options])

    assert "Rounds with no feedback  1" in run("--action", "a").output
    gb.save_policy(gb.Agent(["a", "b"], policy="uniform"), "saved")
    assert json.loads(run("--agent", "saved", "--json").output)["value"] == 2.0
    gb.save_policy(gb.Agent(["a"], policy=gb.Greedy(gb.Predictor(np.abs, 1))), "own")
    assert "--trust-pickle" in str(run("--agent", "own").exception)
    assert json.loads(run("--agent", "own", "--trust-pickle", "--json").output)["plain"] == 14 / 3
    assert "name one target" in str(run().exception)
