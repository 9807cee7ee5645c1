"""The attributes that objects had in earlier releases, and what they become.

Each step knows an old state by what it has or lacks, and leaves a present one alone.
"""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from graphopt.least_squares import LeastSquares

from ..log.event_sets import EventSet
from ..log.records import Rewards, Round
from ..log.rotation import first_start, pieces
from ..oracles.finite import FiniteClass
from ..oracles.regressor import Regressor
from ..oracles.ridge import JointRidge, Ridge
from ..oracles.scaled import ScaledRidge
from ..policies.adacb import AdaCBG
from ..policies.bounded import BoundedPolicy
from ..policies.decisions import Decision
from ..policies.exponential import Exp3G
from ..policies.ids import IDS
from ..policies.policy import BatchPolicy
from ..policies.squarecb import SquareCBG
from ..serving.agent import Agent
from ..serving.features import Features
from .seeds import had_seed

State: TypeAlias = dict[str, Any]


def upgraded(cls: type, state: Any) -> Any:
    """Return the present state of an object of this class, which may be a user's subclass."""
    if issubclass(cls, Decision) and isinstance(state, list):
        return state + [None] * (len(fields(Decision)) - len(state))
    for base, step in _STEPS:
        if issubclass(cls, base) and isinstance(state, dict):
            state = step(state)
    return state


def found_log(log: Path | str, sessions: Collection[str], folder: Path) -> Path:
    """Return a log whose path was from a working folder: today's, or else that of the save."""

    def evidence(place: Path) -> tuple[bool, bool]:
        starts = list(map(first_start, pieces(place, sessions)))
        return any(start and start.session in sessions for start in starts), bool(starts)

    return max(Path(log), folder / log, key=evidence)


def agent_fields(
    increment: int,
    included: Mapping[str, Sequence[int]],
    recent: Iterable[tuple[Round, Rewards]],
    log: Path | str | None,
) -> State:
    """Return what a learner has gained, given its generator's increment and what it had.

    Only the recent decisions are known to have rewards or not. With a log, any other may have, and
    is looked up. Without one, it is taken to have none, as it was then.
    """
    presumed = EventSet(included if log else {})
    ends = {session: set(runs) for session, runs in presumed.runs.items()}
    for decided, rewards in recent:
        if presumed.has(decided.session, decided.n) != bool(rewards):  # Turn that one number over.
            ends[decided.session] = ends.get(decided.session, set()) ^ {decided.n, decided.n + 1}
    is_lost = log is not None and bool(included) and not pieces(Path(log), included)
    return {
        "seeded": had_seed(increment),
        "answered": {session: sorted(runs) for session, runs in ends.items()},
        "bookmarks": {},
        "awaited": "a piece that is not there" if is_lost else None,
        "tables": [],
    }


def _increment(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.state["state"]["inc"])


def _agent(state: State) -> State:
    learner: State = state["learner"].__dict__
    if "seeded" not in learner:
        runs, recent = learner["included"].runs, learner["recent"].values()
        added = agent_fields(_increment(learner["rng"]), runs, recent, state["log"])
        learner |= added | {"answered": EventSet(added["answered"]), "tables": frozenset()}
    return state


def _policy(state: State) -> State:
    if "seeded" in state:
        return state
    size = state["_size"] if "_size" in state else state["_oracle"].actions
    seeded = had_seed(_increment(state["_rng"]))
    return {"_size": size, "_names": (), "_labels": (), "_tie_rng": None, "seeded": seeded} | state


def _ids(state: State) -> State:
    """The constructor takes over all that an oracle has learnt. Ties go at random from here on."""
    if "_pending" in state:
        return state
    new = vars(IDS(state["_oracle"], side_observations=state["_side_observations"], seed=0))
    ties = state["_tie_rng"] or np.random.default_rng(copy.deepcopy(state["_rng"]).integers(2**63))
    return new | state | {"_oracle": new["_oracle"], "_tie_rng": ties}


def _ridge(state: State) -> State:
    """Factor the normal equations that the first release kept, and drop what it derived from them.

    It kept neither losses nor counts, which start at 0, nor the penalty, which is needed only for
    an action that is added later.
    """
    gram, moment = ("_grams", "_moments") if "_grams" in state else ("_gram", "_moment")
    if gram not in state:
        return state
    moments = np.array(state[moment], ndmin=2)
    models, d = moments.shape
    # Huge collinear features rounded the penalty away, so that release raised the diagonal a hair.
    lower = np.linalg.cholesky(np.reshape(state[gram], (-1, d, d)) * (1 + 1e-12 * np.eye(d)))
    upper, rotated = lower.swapaxes(1, 2), np.linalg.solve(lower, moments[:, :, None])
    fits = LeastSquares(models, d, 1.0)
    vars(fits)["_factors"][:, :d] = np.concatenate([upper, rotated], axis=2)
    fits.weights[:] = np.linalg.solve(upper, rotated)[:, :, 0]
    old = {gram, moment, "_inverses", "_weights", "_stale", "_drift", "_root"}
    return {name: value for name, value in state.items() if name not in old} | {"_fits": fits}


def _scaled_ridge(state: State) -> State:
    """Its policy's settings were read in a unit of 1, so the rewards so far count for that."""
    count = int(vars(vars(state["_ridge"])["_fits"])["_counts"].sum())
    kept = {k: v for k, v in state.items() if k not in ("_flags", "_units", "_unmeasured")}
    unit = {"_distance": float(count), "_distant": count, "_farthest": 1.0}
    return unit | {"_seen": np.ones(state["actions"], np.bool_)} | kept


def _regressor(state: State) -> State:
    """The first release kept a list of (context, reward) for each action."""
    if "_samples" not in state:
        return state
    samples, actions = state["_samples"], state["actions"]
    settings = {"growth": state["_growth"], "min_samples": state["_min_samples"]}
    new = Regressor(state["_estimator"], actions, log_size=state["log_size"], **settings)
    for action, pairs in enumerate(samples):
        if pairs:
            contexts, rewards = map(np.array, zip(*pairs, strict=True))
            seen = np.broadcast_to(np.arange(actions) == action, (len(pairs), actions))
            new.update(contexts, rewards[:, None] * seen, seen)
    fitted = np.array([state["_models"].get(action, (None, 0))[1] for action in range(actions)])
    return {k: v for k, v in state.items() if k != "_samples"} | vars(new) | {"_fitted": fitted}


def _lacking(**defaults: object) -> Callable[[State], State]:
    return lambda state: defaults | state


_STEPS: list[tuple[type, Callable[[State], State]]] = [
    (Agent, _agent),
    (EventSet, lambda state: vars(EventSet(state["runs"]))),
    (Features, lambda state: vars(Features(state["declared"]))),
    (BatchPolicy, _policy),
    (IDS, _ids),
    (AdaCBG, _lacking(_order_rng=None, _tie_key=None)),
    (SquareCBG, _lacking(_limits=())),
    (BoundedPolicy, _lacking(_seen_range=None)),
    (Exp3G, _lacking(_tie_key=None, _round=0, _horizon=10**18)),  # Neither was kept.
    (FiniteClass, _lacking(_count=0, _squares=0.0, _ranking=None)),
    (Ridge, _ridge),
    (JointRidge, _ridge),
    (ScaledRidge, _scaled_ridge),
    (Regressor, _regressor),
]
