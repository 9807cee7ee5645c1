"""Build a scenario's environment and graphs."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import choice, integer

from ..arguments import MAX_ACTIONS, check_model_size, located
from ..environments.datasets import Dataset
from .graphs import GraphSource, Matcher
from .kinds import Recipe
from .sections import Files, GraphSetup, Setup, graph_setup
from .simulation import REGRETS, Scenario


def build(setup: Setup, files: Files) -> Scenario:
    """Build a scenario's environment and its graphs."""
    name = setup.variant.name
    with located(f"scenario {name!r}"):
        with located("environment"):
            environment = setup.environment(horizon=setup.horizon)
            actions = integer(getattr(environment, "actions", None), "actions", 1, MAX_ACTIONS)
            regret = setup.regret or getattr(environment, "regret_kind", REGRETS[0])
            choice(regret, "regret", REGRETS)
            if isinstance(environment, Dataset):
                environment.check_horizon(setup.horizon)
        waiting = min(setup.feedback.delay + setup.feedback.batch, setup.horizon)
        check_model_size(waiting * actions, "(delay + batch) x actions")
        graph = setup.graph or graph_setup(getattr(environment, "graph", None), {}, files)
        source = None
        if graph is not None:
            with located("graph"):
                source = _source(graph, actions, getattr(environment, "labels", None))
                next(source.stream(np.random.default_rng(0)))  # A graph that does not fit says so.
        elif not getattr(environment, "draws_graphs", False):
            raise InputError("the key 'graph' is missing; \"bandit\" has no side observations")
    return Scenario(name, environment, source, regret, setup.feedback, setup.distortion)


def _source(graph: GraphSetup, size: int, labels: Sequence[Hashable] | None) -> GraphSource:
    source: Any = graph.source
    kind = None
    if isinstance(recipe := graph.source, Recipe):
        if (kind := recipe.kind) not in (None, "file"):
            labels = None  # A family's nodes are positions.
        source = partial(_drawn, recipe, size, labels)
        if "rng" not in recipe.needs:
            source = source(None)
    if not callable(source):
        source = Matcher(size, labels).matched(source, from_file=kind == "file")
    return GraphSource(source, size, labels, graph.redraw, graph.probability)


def _drawn(recipe: Recipe, size: int, labels: object, rng: np.random.Generator | None) -> Any:
    return recipe(size=size, labels=labels, rng=rng)
