"""What an experiment's sections ask for, checked but with nothing built."""

import inspect
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from graphopt import FeedbackGraph, InputError
from graphopt.core.files import checked_path
from graphopt.core.scalars import choice, flag, integer, real

from ..arguments import MAX_HORIZON, located
from .grids import Variant, combinations, describe, overridden
from .kinds import ENVIRONMENTS, GRAPHS, ORACLES, POLICIES, PolicyRecipe, Recipe
from .schema import Distortion, Feedback, Table, as_table, check_keys, checked_table
from .simulation import REGRETS
from .store.sources import file_digest

_SCENARIO_KEYS = "name", "grid", "environment", "graph", "oracle", "regret", "horizon", "distort"
_POLICY_KEYS = "name", "grid", "oracle", "tune", "max_repeats"
_SCOPE_KEYS = "scenarios", "optional"  # A kind that has such a parameter keeps the key for itself.


class Files:
    """Finds the files that an experiment names, beside its own file, and notes their SHA-256."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.digests: dict[str, str] = {}

    def resolved(self, recipe: Recipe) -> Recipe:
        if "path" not in recipe.options:
            return recipe
        given = recipe.options["path"]
        path = self._folder / os.path.expanduser(checked_path(given))
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"{str(path)!r} is not an ordinary file")
        try:
            self.digests[os.fspath(given)] = file_digest(path)
        except OSError as error:
            raise InputError(f"cannot read {str(path)!r}: {error.strerror}") from None
        return replace(recipe, options={**recipe.options, "path": path})


class GraphSetup(NamedTuple):
    """A scenario's graph as it is written."""

    source: Recipe | FeedbackGraph
    redraw: bool = False
    probability: float = 1.0


@dataclass(frozen=True)
class Setup:
    """A scenario as it is written. A ``graph`` or ``regret`` of ``None`` is the environment's."""

    variant: Variant
    environment: Recipe
    graph: GraphSetup | None
    oracle: Recipe | None
    regret: str | None
    horizon: int
    feedback: Feedback
    distortion: Distortion

    def completed(self, recipe: PolicyRecipe) -> PolicyRecipe:
        """Give this scenario's oracle to a policy that names none."""
        return PolicyRecipe(recipe.policy, recipe.oracle or self.oracle)


@dataclass(frozen=True)
class Contender:
    """A policy, with its settings by description. Several settings are there to be tuned."""

    variant: Variant
    repeats: int
    settings: dict[str, PolicyRecipe]
    scenarios: list[str]
    optional: bool

    def enters(self, setup: Setup) -> bool:
        """Whether the policy is meant for a scenario."""
        names = setup.variant.name, setup.variant.section
        return not self.scenarios or any(name in self.scenarios for name in names)


def setup(variant: Variant, horizon: int, plugged: Table, files: Files) -> Setup:
    """Read a ``[[scenario]]``."""
    table = variant.table
    with located(f"scenario {variant.name!r}"):
        check_keys(table, Feedback, others=_SCENARIO_KEYS)
        feedback = Feedback(**{key: table[key] for key in Feedback._fields if key in table})
        distort = checked_table(table.get("distort", {}), "distort")
        with located("distort"):
            check_keys(distort, Distortion)
            distortion = Distortion(**distort).checked()
        if "environment" not in table:
            raise InputError("the key 'environment' is missing")
        with located("environment"):
            environment = files.resolved(ENVIRONMENTS.recipe(table["environment"], plugged))
        regret = table.get("regret")
        return Setup(
            variant,
            environment,
            graph_setup(table.get("graph"), plugged, files),
            _oracle(table.get("oracle"), plugged),
            None if regret is None else choice(regret, "regret", REGRETS),
            integer(table.get("horizon", horizon), "horizon", 1, MAX_HORIZON),
            feedback.checked(),
            distortion,
        )


def contender(variant: Variant, repeats: int, plugged: Table) -> Contender:
    """Read a ``[[policy]]``."""
    with located(f"policy {variant.name!r}"):
        points = combinations(variant.table.get("tune", {}), "tune")
        tables, counts = {}, Counter[str]()
        for point in points:  # Values may differ and yet print alike, as lambdas do.
            counts[name := describe(point)] += 1
            if counts[name] > 1:
                name += f" #{counts[name]}"
            tables[name] = overridden(variant.table, point)
        own = inspect.signature(POLICIES.factory(next(iter(tables.values())), plugged)).parameters
        others = [*_POLICY_KEYS, *(key for key in _SCOPE_KEYS if key not in own)]
        _check_tunable(points[0], variant.point, others)
        given = {key: value for key, value in variant.table.items() if key in others}
        scenarios = given.get("scenarios", [])
        if "scenarios" in given and not (isinstance(scenarios, list | tuple) and scenarios):
            raise InputError(f"scenarios must be a list of names, not {scenarios!r:.60}")
        return Contender(
            variant,
            min(repeats, integer(given.get("max_repeats", repeats), "max_repeats")),
            {name: _policy(table, plugged, others) for name, table in tables.items()},
            list(scenarios),
            flag(given.get("optional", False), "optional"),
        )


def _check_tunable(tuned: Table, varied: Table, others: list[str]) -> None:
    """Refuse what would give a row the name of a setting that its runs did not have."""
    for path in tuned:
        if path.partition(".")[0] in set(others) - {"oracle"}:
            raise InputError(f"{path!r} is no setting of the policy, so it cannot be tuned")
        for other in varied:
            if f"{other}.".startswith(f"{path}."):
                raise InputError(f"{other!r} is under both grid and tune; keep it in one")


def _policy(table: Table, plugged: Table, others: list[str]) -> PolicyRecipe:
    policy = POLICIES.recipe(table, plugged, others)
    if "oracle" in table and "oracle" not in policy.needs:
        raise InputError("this kind of policy takes no oracle; leave the key out")
    return PolicyRecipe(policy, _oracle(table.get("oracle"), plugged))


def _oracle(value: object, plugged: Table) -> Recipe | None:
    with located("oracle"):
        return None if value is None else ORACLES.recipe(value, plugged)


def graph_setup(value: Any, plugged: Table, files: Files) -> GraphSetup | None:
    """Read the ``graph`` of a scenario or an environment: a table, a kind or a graph object."""
    if value is None:
        return None
    with located("graph"):
        if not (isinstance(value, str | Mapping) or callable(value)):
            return GraphSetup(FeedbackGraph(value))
        table = as_table(value, "graph")
        recipe = files.resolved(GRAPHS.recipe(table, plugged, ("redraw", "probability")))
        redraw = flag(table.get("redraw", False), "redraw")
        if redraw and "rng" not in recipe.needs:
            raise InputError("redraw needs a random graph, and this kind is the same every time")
        return GraphSetup(recipe, redraw, real(table.get("probability", 1), "probability", 0, 1))
