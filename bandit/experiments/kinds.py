"""What each ``kind`` of an experiment file means.

A kind is a callable, and its keys are that callable's parameters, so that the file and the
Python interface cannot drift apart. The runner supplies some parameters itself.
"""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from graphopt import InputError, families
from graphopt.core.process import warnings_muted
from graphopt.core.scalars import choice

from ..environments import datasets
from ..environments.auction import Auction
from ..environments.basic import Clicks, Linear, revealing
from ..environments.drifting import Drifting
from ..environments.environment import Instance
from ..environments.hubs import HiddenHubs
from ..environments.needles import LowerBound, Needle
from ..environments.phases import Phases
from ..environments.prizes import Prizes
from ..environments.synthetic import AppleTasting, Inventory, Paper
from ..oracles.estimators import sklearn_module
from ..oracles.oracle import Oracle
from ..oracles.regressor import Regressor
from ..oracles.ridge import JointRidge, Ridge
from ..policies import registry
from . import graphs
from .game import is_uninformed
from .schema import Table, as_table, check_keys, checked_table

_ARGUMENT = re.compile(r'(\w+)=(True|False|".*?"|\(.*?\)) \(--[^()]*\)')  # With its flag.


@dataclass(frozen=True)
class Recipe:
    """A callable with the user's options, and the parameters that are left for the runner.

    ``kind`` is the callable's name in a `Family`, or ``None`` if it is the user's own.
    """

    kind: str | None
    factory: Callable[..., Any]
    options: Table
    needs: tuple[str, ...]

    def __call__(self, **supplied: object) -> Any:
        try:
            return self.factory(**self.options, **{name: supplied[name] for name in self.needs})
        except InputError as error:
            message = _ARGUMENT.sub(_as_key, str(error))
            if isinstance(self.options.get(message.partition(" must be ")[0]), list):
                message += "; several values go under grid or tune"
            error.args = (message,)
            raise


def _as_key(argument: re.Match[str]) -> str:
    """Spell an argument that a reader's refusal names as a key of an experiment file."""
    value = argument[2].lower() if argument[2] in ("True", "False") else argument[2]
    if value.startswith("("):
        value = f"[{value[1:-1]}]"
    return f"{argument[1]} = {value}"


@dataclass(frozen=True)
class Family:
    """The kinds of one thing, and the parameters that the runner supplies to those that ask.

    One ``on_request`` is supplied only if it has no default and the table does not give it: a
    factory may have a key of its own by that name.
    """

    noun: str
    supplied: tuple[str, ...]
    kinds: Mapping[str, Callable[..., Any]]
    on_request: tuple[str, ...] = ()

    def factory(self, table: Table, plugged: Table) -> Any:
        """Look a table's kind up, among the family's own and those of plug-ins."""
        if "kind" not in table:
            raise InputError(f"the {self.noun} needs a kind, one of: {', '.join(self.kinds)}")
        kind, known = table["kind"], {**plugged, **self.kinds}
        if callable(kind):
            return kind
        if choice(kind, "kind", known) in plugged and kind in self.kinds:
            raise InputError(f"{kind!r} is both a built-in kind and a plug-in's; rename yours")
        return known[kind]

    def recipe(self, value: object, plugged: Table, others: Collection[str] = ()) -> Recipe:
        """Check a table's kind and keys. ``others`` are further keys, which the caller reads."""
        table = as_table(value, self.noun)
        factory = self.factory(table, plugged)
        del table["kind"]
        needs = tuple(
            name
            for name, p in inspect.signature(factory).parameters.items()
            if name in self.supplied
            or (name in self.on_request and p.default is p.empty and name not in table)
        )
        check_keys(table, factory, needs, others)
        kind = next((name for name, known in self.kinds.items() if known is factory), None)
        return Recipe(kind, factory, {k: v for k, v in table.items() if k not in others}, needs)


def _finite(instance: Instance) -> Oracle:
    if instance.finite_class is None:
        raise InputError('this environment has no finite class; write oracle = "ridge"')
    return instance.finite_class.copy()


def _ridge(instance: Instance, actions: int, penalty: float = 1.0) -> Ridge:
    return Ridge(actions, instance.dimension, penalty=penalty)


def _joint_ridge(instance: Instance, actions: int, penalty: float = 1.0) -> JointRidge:
    if instance.features is None:
        raise InputError('this environment has no joint features; write oracle = "ridge"')
    dimension = instance.features(np.zeros((1, instance.dimension))).shape[-1]
    return JointRidge(actions, dimension, features=instance.features, penalty=penalty)


def _sklearn(
    instance: Instance,
    actions: int,
    estimator: Any,
    parameters: Table | None = None,
    growth: float = 1.2,
    min_samples: int = 5,
    log_size: float = 10.0,
    shared: bool = False,
) -> Regressor:
    parameters = checked_table({} if parameters is None else parameters, "parameters")
    if isinstance(estimator, str):
        estimator = _named_estimator(estimator, parameters, instance.dimension)
    elif parameters:
        raise InputError("parameters go with an estimator's name; set an object's own directly")
    return Regressor(
        estimator, actions, growth=growth, min_samples=min_samples, log_size=log_size, shared=shared
    )


def _named_estimator(name: str, parameters: Table, dimension: int) -> Any:
    """Look the name up among scikit-learn's own regressors: a file never names code to import."""
    known = dict(sklearn_module("utils").all_estimators("regressor"))
    build = known[choice(name, "estimator", known)]
    check_keys(parameters, build)
    rows = np.random.default_rng(0).random((64, dimension))
    with warnings_muted():
        try:  # scikit-learn checks its parameters only when it fits.
            build(**parameters).fit(rows, rows[:, 0])
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be fitted: {error}") from None
    return build(**parameters)


POLICIES = Family(
    "policy",
    ("oracle", "actions", "horizon", "seed"),
    {name: kind.build for name, kind in registry.POLICIES.items()},
    on_request=("graph",),
)
ORACLES = Family(
    "oracle",
    ("instance", "actions"),
    {"finite": _finite, "ridge": _ridge, "joint-ridge": _joint_ridge, "sklearn": _sklearn},
)
ENVIRONMENTS = Family(
    "environment",
    (),
    {
        "paper": Paper,
        "needle": Needle,
        "lower-bound": LowerBound,
        "inventory": Inventory,
        "apple-tasting": AppleTasting,
        "linear": Linear,
        "clicks": Clicks,
        "prizes": Prizes,
        "drifting": Drifting,
        "phases": Phases,
        "hidden-hubs": HiddenHubs,
        "auction": Auction,
        "digits": datasets.digits,
        "csv": datasets.from_csv,
    },
    on_request=("horizon",),
)
GRAPHS = Family(
    "graph",
    ("size", "labels", "rng"),
    {
        "bandit": families.bandit,
        "complete": families.complete,
        "cliques": partial(families.cliques, count=5),
        "star": families.star,
        "random": partial(families.random, dense_factor=0.1),
        "inventory": families.inventory,
        "apple-tasting": families.apple_tasting,
        "cops-and-robbers": families.cops_and_robbers,
        "revealing": revealing,
        "file": graphs.from_file,
    },
)


@dataclass(frozen=True)
class PolicyRecipe:
    """All that it takes to build a fresh policy for a run."""

    policy: Recipe
    oracle: Recipe | None

    def __call__(
        self, instance: Instance, actions: int, horizon: int, seed: int, graph: object
    ) -> Any:
        oracle = self._oracle(instance, actions) if "oracle" in self.policy.needs else None
        built = self.policy(oracle=oracle, actions=actions, horizon=horizon, seed=seed, graph=graph)
        if "graph" in self.policy.needs and is_uninformed(built):
            raise InputError("a policy that decides without the graph may not be built from one")
        return built

    def _oracle(self, instance: Instance, actions: int) -> Any:
        if self.oracle is not None:
            return self.oracle(instance=instance, actions=actions)
        needs_ridge = getattr(self.policy.factory, "needs_ridge", False)
        if instance.finite_class is not None and not needs_ridge:
            return _finite(instance)
        for name, kind in registry.POLICIES.items():  # A subclass gets what its base would.
            if kind.build in getattr(self.policy.factory, "__mro__", [self.policy.factory]):
                return registry.default_oracle(name, actions, instance.dimension)
        return _ridge(instance, actions)
