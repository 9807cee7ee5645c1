"""What is saved of `IDS` and its parts. It is a part of the table in schema.py."""

from collections import OrderedDict
from typing import Any

import numpy as np

from graphopt.least_squares import FeatureSummary, PooledLeastSquares

from ..oracles.pooled import PooledRidge
from ..policies.ids import IDS
from ..policies.ids.changes import ChangeDetector
from ..policies.ids.models import OwnBeliefs
from ..policies.ids.pending import Pending, plan_size
from ..policies.ids.rewards import RewardSummary
from .objects import Catalogue, Fields, Kind
from .values import Size, array, many, optional, pickled, row, scalar

State = dict[str, Any]

_flag, _count, _real, _positive = scalar(bool), scalar(Size), scalar(float), scalar(float, gt=0)
_ticket = scalar(int | str)
_note = row(_count, scalar(int, ge=-1, lt=2**62), _real, _count)
_plan = row(array("float64", None), array("int64", "n"), array("float64", "n"))


def ids_kinds(catalogue: Catalogue, oracle_fields: Fields, policy_fields: Fields) -> list[Kind]:
    """Return the kinds, given the fields that every oracle and every policy has."""
    part, oracle = catalogue.reader, catalogue.reader("oracle", own=True)
    factors = array("float64", "mff")
    return [
        Kind(
            FeatureSummary,
            "features",
            dict.fromkeys(("_rounds", "_rows", "_forgotten", "_before_next"), _count)
            | {"_inherited": _flag, "_factors": array("float64", "2ee")}
            | {"_columns": array("float64", "23d")},
            _sound_features,
        ),
        Kind(
            PooledLeastSquares,
            "pooled fits",
            {"_data": factors, "_factors": factors, "_planned": optional(factors)}
            | {"counts": array("int64", "m"), "_strength": _positive}
            | {"_prior": array("float64", "ff"), "_shared": array("float64", "e")}
            | {"weights": array("float64", "me")},
            _sound_fits,
        ),
        Kind(
            PooledRidge,
            "oracle",
            dict(oracle_fields)
            | dict.fromkeys(("joint", "_tidal", "_novel"), _flag)
            | dict.fromkeys(("_fed", "_fitted", "_age"), _count)
            | {"_features": optional(pickled), "tide": _real, "scale": _positive}
            | {"_contexts": part("features"), "_fits": part("pooled fits")},
            _sound_ridge,
        ),
        Kind(
            OwnBeliefs,
            "oracle",
            {"oracle": oracle, "scale": _positive}
            | {"counts": array("int64", "K"), "_losses": array("float64", "K")},
            lambda s: hasattr(s["oracle"], "belief") and min(*s["counts"], *s["_losses"]) >= 0,
        ),
        Kind(
            RewardSummary,
            "rewards",
            {"_summary": array("float64", "7"), "_extremes": array("float64", "2K", holes=True)}
            | {"_lags": row(_real, _real, _real), "_ends": optional(many(_real))},
            _sound_rewards,
            lambda _: {"spoilt": False},
        ),
        Kind(
            ChangeDetector,
            "changes",
            {"_wealth": array("float64", "23K"), "_habits": array("float64", "22K")}
            | {"_rewards": _count, "alarms": _count},
            lambda s: s["_wealth"].min() >= 1 and s["_habits"][:, 0].min() >= 0,
        ),
        Kind(
            Pending,
            "pending",
            {"_notes": many(row(_ticket, _note), OrderedDict), "_longest": optional(_count)}
            | {"_plans": many(row(_ticket, _plan), OrderedDict), "_newest": _count},
            lambda s: s["_plans"].keys() <= s["_notes"].keys(),
            lambda s: {"_numbers": sum(map(plan_size, s["_plans"].values()))},
        ),
        Kind(
            IDS,
            "policy",
            dict(policy_fields)
            | {"_oracle": oracle, "_round": _count}
            | {"_rewards": part("rewards"), "_changes": part("changes")}
            | {"_pending": part("pending")},
            _sound_policy,
            lambda _: {"_latest": None, "_is_fork": False},
        ),
    ]


def _sound_features(s: State) -> bool:
    columns = s["_columns"]
    fits = s["_factors"].shape[1] == columns.shape[2] + 1 > 1
    return bool(fits and columns[:, [0, 2]].min() >= 0)


def _sound_fits(s: State) -> bool:
    e = s["_shared"].size
    if len(s["_prior"]) != e + 1 or not s["weights"].size or s["counts"].min() < 0:
        return False
    divisors = [
        s["_prior"][None],
        s["_factors"],
        s["_factors" if s["_planned"] is None else "_planned"],
    ]
    return all(each.diagonal(axis1=1, axis2=2)[:, :e].all() for each in divisors)


def _sound_ridge(s: State) -> bool:
    (models, e), actions = s["_fits"].weights.shape, s["actions"]
    wanted: tuple[int, Any] = actions, (e - 1,)
    if s["joint"]:
        wanted = 1, None if s["_features"] else (actions, e - 1)
    return (models, s["context_shape"]) == wanted and s["_contexts"].dimension == e - 1


def _sound_rewards(s: State) -> bool:
    count, variance = s["_summary"][[0, 2]]
    return min(count, variance) >= 0 and (s["_ends"] is None or len(s["_ends"]) == min(count, 4))


def _sound_policy(s: State) -> bool:
    model, shape = s["_oracle"], s["_oracle"].context_shape
    if shape is not None and tuple(np.atleast_1d(shape)) != s["_context_shape"]:
        return False
    plans = s["_pending"].plans or ()
    if type(model) is PooledRidge:
        return all(map(model.can_expect, plans))
    known = all(0 <= action < s["_size"] for plan in plans for action in plan[1])
    return type(model) is OwnBeliefs and known
