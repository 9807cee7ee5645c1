"""What is saved of each built-in policy and oracle.

This table is the saved format. A field's key in a file is its attribute without the leading
underscore. Users keep these files, so when an attribute changes, raise the version in files.py and
add a step to migrations/attributes.py. Arrays reach kernels, so each states its type and axes.
"""

import math
from typing import Any, Literal

import numpy as np

from graphopt import DecResult, Status
from graphopt.least_squares import LeastSquares

from ..oracles.finite import FiniteClass, FiniteLinearClass
from ..oracles.predictor import Predictor
from ..oracles.product import ProductClass
from ..oracles.regressor import Regressor
from ..oracles.ridge import JointRidge, Ridge
from ..oracles.scaled import ScaledRidge
from ..policies.adacb import FALCON, AdaCB, AdaCBG
from ..policies.baselines import Greedy, LinUCB, Thompson, Uniform
from ..policies.epochs import Constants, Epochs
from ..policies.exponential import FTRL, Exp3G
from ..policies.squarecb import SquareCB, SquareCBG
from ..policies.ucb import UCBN
from ..policies.unknown import SquareCBUG, UnknownGraph
from .ids import ids_kinds
from .objects import Catalogue, Kind
from .values import Size, array, generator, many, names, optional, pickled, row, scalar, size

State = dict[str, Any]
CATALOGUE = Catalogue()

flag, count, real = scalar(bool), scalar(Size), scalar(float)
amount, positive = scalar(float, ge=0), scalar(float, gt=0)
shape = optional(many(count, tuple))
oracle, policy = (CATALOGUE.reader(role, own=True) for role in ("oracle", "policy"))
fits = CATALOGUE.reader("fits")
rounds = row(array("float64", None), array("float64", "nK"), array("bool", "nK"))


def _are_rounds(contexts: list[Any], wanted: Any, lengths: list[int] | None = None) -> bool:
    """Whether these are stacked contexts of one shape, and as many as their rewards."""
    shapes = {each.shape[1:] for each in contexts} | ({wanted} - {None})
    counts = [len(each) if each.ndim else -1 for each in contexts]
    return len(shapes) <= 1 and -1 not in counts and lengths in (None, counts)


def _have_rewards(parts: list[Any], wanted: Any) -> bool:
    return _are_rounds([part[0] for part in parts], wanted, [len(part[1]) for part in parts])


def _sound_fits(s: State) -> bool:
    factors, d = s["_factors"], s["weights"].shape[1]
    if factors.shape[1] != d + 1 or not s["weights"].size or s["_counts"].min() < 0:
        return False
    return bool(factors.diagonal(axis1=1, axis2=2)[:, :d].all())  # The kernels divide by these.


def _sound_joint(s: State) -> bool:
    models, d = s["_fits"].weights.shape
    return bool(
        models == 1 and s["context_shape"] == (None if s["_features"] else (s["actions"], d))
    )


def _sound_scaled(s: State) -> bool:
    numbers, ridge = s["_numbers"], s["_ridge"]
    if type(ridge) is not Ridge or ridge.context_shape != s["context_shape"]:
        return False
    within = (numbers >= 0) & (numbers < s["context_shape"][0] - 1 - numbers.size)
    return bool(within.all() and not (s["_spreads"] <= 0).any()) and _have_rewards(
        s["_early"] or [], s["context_shape"]
    )


def _sound_regressor(s: State) -> bool:
    slots, counts, table = s["_slots"], s["_counts"], s["_table"]
    stored = counts.min(initial=0) >= 0 and counts.sum() <= len(table)
    wide = not len(table) or table.shape[1] >= 2
    return bool(stored and wide and slots.min() >= 0 and slots.max() < counts.size)


def _sound_ranking(s: State) -> bool:
    return s["_ranking"] is None or sorted(s["_ranking"]) == list(range(s["_losses"].size))


def _sound_product(s: State) -> bool:
    blocks = s["_blocks"]
    if {type(block) for block in blocks} != {FiniteLinearClass}:
        return False
    return {(block.context_shape[0] * len(blocks),) for block in blocks} == {s["context_shape"]}


def _sound_epochs(s: State) -> bool:
    wanted = s["_oracle"].context_shape
    others = [s[name] for name in ("fit", "_plausible", "_next_plausible") if s[name] is not None]
    return (
        1 <= s["_m"] <= s["_count"] == max(1, (s["_constants"].horizon - 1).bit_length())
        and all(type(other) is type(s["_oracle"]) for other in others)
        and all(other.context_shape == wanted for other in others)
        and _have_rewards(s["_unlearnt"], wanted)
        and _are_rounds(s["_uncounted"], wanted)
    )


def _takes_contexts(s: State) -> bool:
    """A built-in oracle trusts its policy to have checked each context's shape."""
    inner = s["_epochs"].oracle if "_epochs" in s else s["_oracle"]
    wanted = inner.context_shape
    return wanted is None or tuple(np.atleast_1d(wanted)) == s["_context_shape"]


def _finite_linear(s: State) -> State:
    return {k: v for k, v in vars(FiniteLinearClass(s["_by_function"])).items() if k not in s}


def _warm_start(_: State) -> State:
    """Only the points are used again."""
    bounds = {"value": math.inf, "lower_bound": -math.inf, "upper_bound": math.inf}
    return bounds | {"status": Status.INACCURATE, "solver": "", "attempts": ()}


_ORACLE = {
    "actions": size("K"),
    "context_shape": shape,
    "log_size": amount,
    "feature_names": optional(names),
    "action_names": optional(names),
    "_trusting": flag,
}
_FINITE = _ORACLE | {"_losses": array("float64", "f"), "_count": count, "_squares": amount}
_FINITE |= {"_ranking": optional(array("int64", "f"))}
_ORACLES = [
    Kind(
        LeastSquares,
        "fits",
        {"_penalty": positive, "_factors": array("float64", "mee"), "_counts": array("int64", "m")}
        | {"weights": array("float64", "md"), "_squares": array("float64", "m")},
        _sound_fits,
    ),
    Kind(
        Ridge,
        "oracle",
        _ORACLE | {"_fits": fits},
        lambda s: s["_fits"].weights.shape == (s["actions"], *(s["context_shape"] or ())),
    ),
    Kind(
        JointRidge,
        "oracle",
        _ORACLE | {"_fits": fits, "_features": optional(pickled)},
        _sound_joint,
    ),
    Kind(
        ScaledRidge,
        "oracle",
        _ORACLE
        | {"_ridge": oracle, "_numbers": array("int64", "j"), "_early": optional(many(rounds))}
        | {"_level": real, "_distance": amount, "_distant": count, "_farthest": amount}
        | {"_seen": array("bool", "K")}
        | dict.fromkeys(("_centres", "_spreads"), array("float64", "j", holes=True)),
        _sound_scaled,
    ),
    Kind(
        FiniteClass,
        "oracle",
        _FINITE | {"_functions": many(pickled, tuple)},
        lambda s: len(s["_functions"]) == s["_losses"].size > 0 and _sound_ranking(s),
        lambda _: {"_survivors": None},
    ),
    Kind(
        FiniteLinearClass,
        "oracle",
        _FINITE | {"_by_function": array("float64", "fKd")},
        lambda s: s["_by_function"].shape[2:] == s["context_shape"] and _sound_ranking(s),
        _finite_linear,
    ),
    Kind(ProductClass, "oracle", _ORACLE | {"_blocks": many(oracle)}, _sound_product),
    Kind(
        Predictor,
        "oracle",
        _ORACLE | {"_each": flag, "_models": many(pickled, tuple)},
        lambda s: len(s["_models"]) == (s["actions"] if s["_each"] else 1),
    ),
    Kind(
        Regressor,
        "oracle",
        _ORACLE
        | {"_estimator": pickled, "_shared": flag, "_growth": positive, "_min_samples": count}
        | {"_slots": array("int64", "K"), "_table": array("float64", "nw", holes=True)}
        | dict.fromkeys(("_counts", "_fitted"), array("int64", "s"))
        | {"_totals": array("float64", "s"), "_too_few": count, "_takes_nan": flag},
        _sound_regressor,
        lambda _: {"_models": {}},  # The same fits are made again from the table.
    ),
]

_POLICY = {"_size": size("K"), "_context_shape": shape, "_names": names, "_labels": names}
_POLICY |= {"_side_observations": flag, "_rng": generator, "_tie_rng": optional(generator)}
_POLICY |= {"seeded": flag}
_SCHEDULED = {"_scale": positive, "_exponent": scalar(float, ge=0, le=1), "_round": count}
_BOUNDED = _POLICY | dict.fromkeys(("reward_limits", "_seen_range"), optional(row(real, real)))
_limit = row(
    scalar(Literal["at_least", "at_most", "min_seen", "constraints"]),
    optional(names),
    lambda data, scope: (array("float64", "n") if isinstance(data, dict) else real)(data, scope),
    optional(real),
    optional(real),
)
_ON_ORACLES = {
    Greedy: {},
    LinUCB: {"_width": amount},
    Thompson: {"_noise": positive},
    SquareCB: _SCHEDULED,
    SquareCBG: _SCHEDULED
    | {"_tol": positive, "_latest": optional(CATALOGUE.reader("start"))}
    | {"_limits": many(_limit, tuple)},
}
_IN_EPOCHS = {
    AdaCB: {},
    FALCON: {},
    AdaCBG: {"_method": scalar(Literal["greedy", "lp", "weighted-lp"]), "_repair": flag}
    | {"_rounding_rng": generator, "_order_rng": optional(generator), "_tie_key": optional(count)},
}
_UNKNOWN = (
    {"_policy": policy, "_size": size("K"), "sees_graph": scalar(Literal["after", "never"])}
    | {"reward_limits": optional(row(real, real)), "_logistic": flag}
    | {"_names": names, "_labels": names}
    | {"_weights": optional(array("float64", "KKd")), "_sums": array("float64", "KK")}
)
_POLICIES = [
    Kind(
        DecResult,
        "start",
        {"probabilities": array("float64", "k"), "dual": array("float64", "3k"), "labels": names},
        lambda s: len(s["labels"]) == s["probabilities"].size,
        _warm_start,
    ),
    Kind(
        Constants,
        "constants",
        {"horizon": scalar(int, ge=1), "eta": positive, "beta_scale": amount, "delta": positive}
        | {"reward_scale": positive, "elimination": flag},
    ),
    Kind(
        Epochs,
        "epochs",
        {"_constants": CATALOGUE.reader("constants"), "_oracle": oracle, "fit": oracle}
        | dict.fromkeys(("_plausible", "_next_plausible"), optional(oracle))
        | dict.fromkeys(("_count", "_round", "_m", "_next_disagreements"), count)
        | {"_log_term": positive, "_lambda": positive, "_disagreement": amount}
        | {"_unlearnt": many(rounds), "_uncounted": many(array("float64", None))},
        _sound_epochs,
    ),
    *(
        Kind(cls, "policy", _POLICY | {"_oracle": oracle} | fields, _takes_contexts)
        for cls, fields in _ON_ORACLES.items()
    ),
    *(
        Kind(
            cls,
            "policy",
            _POLICY | {"_epochs": CATALOGUE.reader("epochs")} | fields,
            _takes_contexts,
            lambda s: {"_oracle": s["_epochs"].oracle},
        )
        for cls, fields in _IN_EPOCHS.items()
    ),
    *ids_kinds(CATALOGUE, _ORACLE, _POLICY),
    Kind(Uniform, "policy", _POLICY),
    Kind(
        Exp3G,
        "policy",
        _BOUNDED
        | {"_losses": array("float64", "K"), "_gamma": amount, "_eta": amount}
        | {"_tie_key": optional(count), "_round": count, "_horizon": scalar(int, ge=1)},
    ),
    Kind(
        FTRL,
        "policy",
        _BOUNDED
        | {"_losses": array("float64", "K"), "_scale": positive}
        | {"_beta": scalar(float, ge=0.5), "_entropy": amount},
    ),
    Kind(
        UCBN,
        "policy",
        _BOUNDED | {"_round": count} | dict.fromkeys(("_totals", "_counts"), array("float64", "K")),
    ),
    Kind(UnknownGraph, "policy", _UNKNOWN),
    Kind(SquareCBUG, "policy", _UNKNOWN),
]
CATALOGUE.kinds.update({kind.cls.__name__: kind for kind in _ORACLES + _POLICIES})
