"""What an experiment's sections ask for, checked but with nothing built and no file read."""

import inspect
from collections import Counter
from dataclasses import dataclass
from typing import Any

from graphopt import FeedbackGraph, InputError
from graphopt.core.scalars import choice

from ..arguments import located
from .graphs import is_graph
from .grids import Variant, combinations, describe, overridden
from .kinds import ENVIRONMENTS, GRAPHS, ORACLES, POLICIES, PolicyRecipe, Recipe
from .schema import (
    Distortion,
    Feedback,
    GraphSection,
    PolicySection,
    ScenarioSection,
    Scope,
    Table,
    as_table,
    parsed,
)
from .simulation import REGRETS


@dataclass(frozen=True)
class Setup:
    """A scenario as it is written. A ``graph`` or ``regret`` of ``None`` is the environment's."""

    variant: Variant
    environment: Recipe
    graph: Recipe | FeedbackGraph | None
    edges: GraphSection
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
    scope: Scope

    def enters(self, setup: Setup) -> bool:
        """Whether the policy is meant for a scenario."""
        wanted = self.scope.scenarios
        return not wanted or setup.variant.name in wanted or setup.variant.section in wanted


def setup(variant: Variant, horizon: int, plugged: Table) -> Setup:
    """Read a ``[[scenario]]``."""
    with located(f"scenario {variant.name!r}"):
        table = {"horizon": horizon, **variant.table}
        section = parsed(table, ScenarioSection, others=Feedback.__struct_fields__)
        feedback = parsed(table, Feedback)
        with located("distort"):
            distortion = parsed(section.distort, Distortion, others=())
            if distortion.last_round < distortion.first_round:
                raise InputError("last_round must not come before first_round")
        with located("environment"):
            environment = ENVIRONMENTS.recipe(section.environment, plugged)
        with located("graph"):
            graph, edges = read_graph(section.graph, plugged)
        oracle = _oracle(section.oracle, plugged)
        regret = None if section.regret is None else choice(section.regret, "regret", REGRETS)
    return Setup(
        variant, environment, graph, edges, oracle, regret, section.horizon, feedback, distortion
    )


def contender(variant: Variant, repeats: int, plugged: Table) -> Contender:
    """Read a ``[[policy]]``."""
    with located(f"policy {variant.name!r}"):
        section = parsed(variant.table, PolicySection)
        points = combinations(section.tune, "tune")
        tables, counts = {}, Counter[str]()
        for point in points:  # Values may differ and yet print alike, as lambdas do.
            counts[name := describe(point)] += 1
            if counts[name] > 1:
                name += f" #{counts[name]}"
            tables[name] = overridden(variant.table, point)
        own = inspect.signature(POLICIES.factory(next(iter(tables.values())), plugged)).parameters
        scope = [key for key in Scope.__struct_fields__ if key not in own]
        others = [*PolicySection.__struct_fields__, *scope]
        # Either would give a row the name of a setting that its runs did not have.
        for path in points[0]:
            if path.partition(".")[0] in set(others) - {"oracle"}:
                raise InputError(f"{path!r} is no setting of the policy, so it cannot be tuned")
            for other in variant.point:
                if f"{other}.".startswith(f"{path}."):
                    raise InputError(f"{other!r} is under both grid and tune; keep it in one")
        return Contender(
            variant,
            min(repeats, section.max_repeats),
            {name: _policy(table, plugged, others) for name, table in tables.items()},
            parsed({key: v for key, v in variant.table.items() if key in scope}, Scope),
        )


def _policy(table: Table, plugged: Table, others: list[str]) -> PolicyRecipe:
    policy = POLICIES.recipe(table, plugged, others)
    if "oracle" in table and "oracle" not in policy.needs:
        raise InputError("this kind of policy takes no oracle; leave the key out")
    return PolicyRecipe(policy, _oracle(table.get("oracle"), plugged))


def _oracle(value: object, plugged: Table) -> Recipe | None:
    with located("oracle"):
        return None if value is None else ORACLES.recipe(value, plugged)


def read_graph(value: Any, plugged: Table) -> tuple[Recipe | FeedbackGraph | None, GraphSection]:
    """Read the ``graph`` of a scenario or an environment: a table, a kind or a graph object."""
    if value is None:
        return None, GraphSection()
    if is_graph(value):
        return FeedbackGraph(value), GraphSection()
    table = as_table(value, "graph")
    recipe = GRAPHS.recipe(table, plugged, GraphSection.__struct_fields__)
    edges = parsed(table, GraphSection)
    if edges.redraw and "rng" not in recipe.needs:
        raise InputError("redraw needs a random graph, and this kind is the same every time")
    return recipe, edges
