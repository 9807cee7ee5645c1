"""The estimates against their formulas, the interval's coverage, and what is reported."""

import dataclasses
import json
import math
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import graphbandit as gb
from graphbandit.cli import app
from graphopt import InputError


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


def test_the_interval_is_the_normal_one_at_95_percent():
    log = written([(0, {"a": 1.0}, {"a": t % 2}) for t in range(2500)])
    result = gb.evaluate(log, "a", model=lambda _: {})
    # The standard error is 0.01, and the round that each end supposes moves it by 0.0002.
    assert (result.low, result.high) == pytest.approx((0.5 - 0.0198, 0.5 + 0.0198), abs=1e-4)


def test_choices_that_could_hardly_be_seen_may_have_any_reward():
    def interval(chance):
        rounds = [(t % 5, {"a": 1.0, "b": chance}, {"a": float(t > 0)}) for t in range(400)]
        rounds += [(1, {"a": 1.0, "b": 1.0}, {"a": 1.0, "b": 1.0})]
        return gb.evaluate(written(rounds), lambda context: "b" if context["x"] == 3 else "a")

    result = interval(1e-4)  # A fifth of the target's choices, and none of them was ever seen.
    assert (result.unsupported, result.value) == pytest.approx((0, 1), abs=0.01)
    assert 0.77 < result.low < 0.8


def test_choices_that_could_never_be_seen_are_refused_with_the_interval():
    log = written([(t % 100, {"a": 1.0}, {"a": float(t > 0)}) for t in range(400)])
    few = gb.evaluate(log, lambda context: "c" if context["x"] == 3 else "a")
    assert (few.unsupported, few.value) == pytest.approx((0.01, 395 / 396))
    with pytest.raises(InputError, match=r"25% had no chance .* between 0\.7[234]\d* and"):
        gb.evaluate(log, lambda context: "c" if context["x"] >= 75 else "a")
    with pytest.raises(InputError, match=r"100% had no chance .* between 0 and 1\. "):
        gb.evaluate(log, "c")


def test_heavy_rounds_that_have_yet_to_come_widen_the_interval():
    """In half of the rounds a is all but never seen, and might pay 0."""
    rounds = [(0, {"a": 0.01, "b": 1}, {"b": 0}), (0, {"a": 1.0}, {"a": 1})] * 100
    assert gb.evaluate(written(rounds), "a").low < 0.5


def test_a_table_from_a_policy_that_never_explored_is_refused():
    table = [{"action": "ab"[t % 10 == 0], "reward": t % 2, "propensity": 1} for t in range(1000)]
    with pytest.raises(InputError, match="90% of the target's rewards"):
        gb.evaluate(table, "a")


def test_feedback_that_lacks_the_one_reward_is_silence():
    log = shop(lambda shown, _: {name: paid for name, paid in shown.items() if paid != 1})
    with pytest.raises(InputError, match="no feedback for"):
        gb.evaluate(log, "a")


def test_a_log_without_a_click_does_not_pass_for_certainty():
    result = gb.evaluate(written([(0, {"a": 1.0}, {"a": 0.0})] * 5), "a")
    assert (result.low, result.value, result.high) == (-math.inf, 0, math.inf)


def test_the_learnt_model_never_sees_the_reward_that_it_predicts():
    """So the estimate is linear in the last reward, and has the slope of its weight."""

    def estimate(last):
        rounds = [(t, {"a": 0.5, "b": 1}, {"a": t % 3}) for t in range(2)]
        return gb.evaluate(written([*rounds, (9, {"a": 0.5}, {"a": last})]), "a").doubly_robust

    assert estimate(1.0) - estimate(0.0) == pytest.approx(2 / 3)


def shop(report, graph=None, name="log.jsonl", rounds=600):
    """Three in ten buy a, for 5 on average, and half buy b, for 1."""
    rng = np.random.default_rng(0)
    agent = gb.Agent(["a", "b"], graph=graph, policy="uniform", seed=0, log=name)
    for _ in range(rounds):
        choice = agent.decide()
        paid = {"a": rng.choice([4, 6]) * (rng.random() < 0.3), "b": float(rng.random() < 0.5)}
        shown = paid if graph and choice.action == "b" else {choice.action: paid[choice.action]}
        if (given := report(shown, choice.action)) is not None:
            agent.learn(choice, given)
    return name


def sales_only(shown, _):
    return {name: paid for name, paid in shown.items() if paid} or None


def test_silence_is_refused_until_it_is_explained():
    log, whole = shop(sales_only), shop(lambda shown, _: shown, name="whole.jsonl")
    with pytest.raises(InputError, match=r"no feedback for 3\d\d of 600 .* unanswered=0"):
        gb.evaluate(log, "a")
    filled, right = gb.evaluate(log, "a", unanswered=0), gb.evaluate(whole, "a")
    assert filled == dataclasses.replace(right, unanswered=filled.unanswered)
    assert filled.unanswered > 300
    assert gb.evaluate(log, "a", unanswered=-1).value < filled.value - 0.6
    with pytest.raises(InputError, match="unanswered must be"):
        gb.evaluate(log, "a", unanswered="zero")


def test_feedback_that_was_lost_at_random_can_be_skipped():
    rng = np.random.default_rng(1)
    log = shop(lambda shown, _: shown if rng.random() < 0.5 else None)
    result = gb.evaluate(log, "a", unanswered="skip")
    assert result.rounds + result.unanswered == 600 > 1.5 * result.rounds
    assert 1 < result.low < 1.5 < result.high < 2.2


def test_a_few_rounds_that_still_wait_widen_the_interval():
    log = written([(0, {"a": 1.0}, None if t < 4 else {"a": 10 + t % 2}) for t in range(100)])
    waiting, skipped = gb.evaluate(log, "a"), gb.evaluate(log, "a", unanswered="skip")
    assert waiting.value == skipped.value == 10.5
    assert waiting.low == pytest.approx(0.96 * skipped.low)


def test_no_more_than_5_percent_may_be_silent_or_unsupported():
    with pytest.raises(InputError, match="no feedback for 7 of 100"):
        gb.evaluate(written([(0, {"a": 1}, None if t < 7 else {"a": t}) for t in range(100)]), "a")
    with pytest.raises(InputError, match="6% had no chance"):
        gb.evaluate(written([(0, {"a": 1}, {"a": t}) for t in range(100)]), {"a": 0.94, "c": 0.06})


def test_the_learnt_model_keeps_to_the_range_of_the_rewards():
    rounds = [(t / 9, {"a": 1, "b": 1}, {"a": t / 9}) for t in range(10)]
    log = written([*rounds, (1e6, {"a": 0.5, "b": 1}, {"b": 0})])
    assert gb.evaluate(log, "a").doubly_robust == pytest.approx((5 + 1) / 11)


def test_of_two_workers_rewards_for_one_decision_the_first_stands():
    one, two = (gb.Agent(["a"], policy="uniform", log="log.jsonl") for _ in range(2))
    one.learn(choice := one.decide(), 1)
    two.learn(choice.id, 5)
    assert gb.evaluate("log.jsonl", "a").value == 1


def test_silence_is_weighed_by_the_targets_share_in_it():
    table = [{"action": "b", "reward": t % 2, "propensity": 0.96} for t in range(960)]
    table += [
        {"action": "a", "reward": 1 if t < 8 else None, "propensity": 0.04} for t in range(40)
    ]
    assert gb.evaluate(table, "b").unanswered == 32
    with pytest.raises(InputError, match="no feedback for 32 of 1,000"):
        gb.evaluate(table, "a")


@pytest.mark.parametrize("fill", [0, 2])
def test_silence_stands_for_side_rewards_too(fill):
    def unlike_fill(shown, _):
        return {name: paid + fill for name, paid in shown.items() if paid} or None

    result = gb.evaluate(shop(unlike_fill, graph=[[1, 0], [1, 1]]), "a", unanswered=fill)
    assert 1.1 < result.low - fill < 1.5 < result.high - fill < 1.9
    assert result.rounds == result.effective_size == 600


def test_rewards_that_the_graph_does_not_reveal_are_refused():
    with pytest.raises(InputError, match=r"200% .* graph"):
        gb.evaluate(written([(0, {"a": 0.5, "b": 0.5}, {"a": t % 2}) for t in range(400)]), "a")


def test_the_learnt_model_steadies_a_short_log():
    log = written([(0, {"a": 0.5, "b": 1}, {"a": 1} if t % 4 else {"b": 2}) for t in range(1, 41)])
    result = gb.evaluate(log, "a")
    assert result.plain == 1.5
    assert result.doubly_robust == pytest.approx(1.0, abs=0.05)


def test_side_rewards_that_were_never_given_are_refused():
    log = written([(0, {"a": 1.0, "b": 1.0}, {"ab"[t % 2]: t}) for t in range(10)])
    with pytest.raises(InputError, match=r"50% of the target's rewards.*unanswered=0"):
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
    served(log="log.jsonl", min_probability=0.2)
    x = np.random.default_rng(0).random(300)
    for target, rewards in (("a", 1 - x), ("b", x)):
        result = gb.evaluate("log.jsonl", target)
        assert result.low < rewards.mean() < result.high < result.low + 0.2
    fixed = gb.evaluate("log.jsonl", "a")
    assert abs(fixed.doubly_robust - (1 - x).mean()) < 0.02
    assert fixed.doubly_robust != gb.evaluate("log.jsonl", "a", model=lambda _: {}).doubly_robust


def test_an_agent_is_judged_only_on_rounds_that_it_has_not_learnt_from():
    agent = served(log="log.jsonl", min_probability=0.2)
    with pytest.raises(InputError, match="has learnt from all 300 rounds"):
        gb.evaluate("log.jsonl", agent)
    served(200, log="log.jsonl", min_probability=0.2)
    result = gb.evaluate("log.jsonl", agent)
    assert result.rounds == 200
    assert 0.65 < result.value < 0.8


def as_table(log):
    records = list(map(json.loads, Path(log).read_text().splitlines()))
    return [
        {
            **d["context"],
            "action": d["action"],
            "reward": f["rewards"][d["action"]],
            "probability": d["probability"],
        }
        for d, f in zip(records[1::2], records[2::2], strict=True)
    ]


def as_file(rows):
    pd.DataFrame(rows).to_csv("rows.csv", index=False)
    return "rows.csv"


@pytest.mark.parametrize("form", [list, pd.DataFrame, as_file])
def test_a_table_gives_what_its_log_does(form):
    rng, features = np.random.default_rng(0), {"x": float, "city": ["Bath", "Ely"]}
    agent = gb.Agent(["a", "b"], features, policy="squarecb", min_probability=0.2, log="log.jsonl")
    for x in rng.random(100).tolist():
        choice = agent.decide({"x": x, "city": "Ely" if x < 0.2 else "Bath"})
        agent.learn(choice, x if choice.action == "a" else 1 - x)

    def target(context):
        return "a" if context["x"] > 0.5 or context["city"] == "Ely" else "b"

    sources = "log.jsonl", form(as_table("log.jsonl"))
    results = [gb.evaluate(each, target, model=lambda c: {"a": c["x"]}) for each in sources]
    assert dataclasses.astuple(results[1]) == pytest.approx(dataclasses.astuple(results[0]))


def test_a_files_columns_match_in_any_case_and_the_outcome_is_no_context():
    Path("t.csv").write_text("Action,Reward,Propensity,Age\na,1,0.5,3\nb,0,0.5,\n")
    contexts = []
    assert gb.evaluate("t.csv", lambda context: contexts.append(context) or "a").plain == 1
    assert contexts == [{"Age": 3}, {"Age": None}]
    with pytest.raises(InputError, match=r"no column 'sold'.* reward="):
        gb.evaluate("t.csv", "a", reward="sold")


@pytest.mark.parametrize("form", [pd.DataFrame, as_file])
@pytest.mark.parametrize("heading", ["Propensity Score", "pscore", "action_probability"])
def test_the_propensities_are_found_under_their_usual_names(heading, form):
    rows = [{"action": "a", "reward": 1, heading: 0.8}, {"action": "b", "reward": 0, heading: 0.5}]
    assert gb.evaluate(form(rows), "a").plain == 0.625


def test_an_agent_is_not_judged_on_the_rows_that_it_replayed():
    table, agent = as_table(shop(lambda shown, _: shown, rounds=100)), gb.Agent(["a", "b"])
    agent.replay(as_file(table[:60]))
    gb.save_policy(agent, "saved")
    assert gb.evaluate(table, gb.load_policy("saved")).rounds == 40
    with pytest.raises(InputError, match="has learnt from all 60"):
        gb.evaluate(table[:60], agent)


@pytest.mark.parametrize(
    ("cause", "columns"),
    [
        ("propensity=", {"p": 0.5}),
        ("propensity=", {"propensity": 0.5, "probability": 0.5}),
        ("row 0 .* above 0 and at most 1, not 0", {"propensity": 0}),
        ("at most 1, not 50", {"propensity": 50}),
        ("not None", {"propensity": None}),
        ("50% of the target's rewards", {"propensity": 1.0}),
        ("1000% of the target's rewards", {"propensity": 0.05}),
    ],
)
def test_bad_propensities_are_refused(cause, columns):
    table = [{"action": "ab"[t % 2], "reward": t % 3} | columns for t in range(400)]
    with pytest.raises(InputError, match=cause):
        gb.evaluate(table, "a")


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
    with pytest.raises(InputError, match="42% had no chance"):  # A half, and then a third.
        gb.evaluate("log.jsonl", agent)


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
    with pytest.raises(InputError, match="gives no propensities"):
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


def test_the_command_takes_a_table_and_what_silence_means():
    Path("shown.csv").write_text("offer,sold,p\na,1,0.5\nb,,0.5\na,,0.5\nb,1,0.5\na,,0.5\n")
    words = (
        "evaluate shown.csv --action a --action-column offer --reward-column sold --propensity p"
    )

    def run(*options):
        return CliRunner().invoke(app, [*words.split(), "--json", *options])

    assert "--unanswered 0" in str(run().exception)
    assert json.loads(run("--unanswered", "0").output)["value"] == pytest.approx(1 / 3)
    assert json.loads(run("--unanswered", "skip").output)["value"] == 1
    assert "must be skip or a reward" in str(run("--unanswered", "none").exception)


@pytest.mark.parametrize("given", [False, True, np.zeros(2)])
def test_unanswered_is_a_reward_or_skip(given):
    with pytest.raises(InputError, match="unanswered must be"):
        gb.evaluate(written(ROUNDS), "a", unanswered=given)


def test_filled_side_rewards_leave_no_place_for_a_model():
    result = gb.evaluate(written(ROUNDS), "a", unanswered=0)
    assert result.value == result.plain == result.doubly_robust == (1 / 0.5 + 3 / 0.25) / 4
    with pytest.raises(InputError, match="leave out model"):
        gb.evaluate(written(ROUNDS), "a", unanswered=0, model=lambda _: {"a": 1})
