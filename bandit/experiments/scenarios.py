"""Build a scenario's environment and graphs, from the files that it names."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from graphopt import FeedbackGraph, InputError
from graphopt.core.files import checked_path
from graphopt.core.scalars import choice, integer

from ..arguments import MAX_ACTIONS, check_model_size, located
from ..environments.datasets import Dataset
from .graphs import GraphSource, Matcher
from .kinds import Recipe
from .schema import GraphSection
from .sections import Setup, read_graph
from .simulation import REGRETS, Scenario
from .store.sources import file_digest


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


def with_files(setup: Setup, files: Files) -> Setup:
    """Return the scenario with its paths in full, once their files are known to be readable."""
    with located(f"scenario {setup.variant.name!r}"):
        with located("environment"):
            environment = files.resolved(setup.environment)
        with located("graph"):
            graph = files.resolved(setup.graph) if isinstance(setup.graph, Recipe) else setup.graph
    return replace(setup, environment=environment, graph=graph)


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
        graph, edges, source = setup.graph, setup.edges, None
        if graph is None:
            graph, edges = read_graph(getattr(environment, "graph", None), {})
            graph = files.resolved(graph) if isinstance(graph, Recipe) else graph
        if graph is not None:
            with located("graph"):
                source = _source(graph, edges, actions, getattr(environment, "labels", None))
                next(source.stream(np.random.default_rng(0)))  # A graph that does not fit says so.
        elif not getattr(environment, "draws_graphs", False):
            raise InputError("the key 'graph' is missing; \"bandit\" has no side observations")
    return Scenario(name, environment, source, regret, setup.feedback, setup.distortion)


def _source(
    graph: Recipe | FeedbackGraph, edges: GraphSection, size: int, labels: Sequence[Hashable] | None
) -> GraphSource:
    source: Any = graph
    kind = graph.kind if isinstance(graph, Recipe) else None
    if kind not in (None, "file"):
        labels = None  # A family's nodes are positions.
    if isinstance(graph, Recipe):
        source = partial(_drawn, graph, size, labels)
        if "rng" not in graph.needs:
            source = source(None)
    if not callable(source):
        source = Matcher(size, labels).matched(source, from_file=kind == "file")
    return GraphSource(source, size, labels, edges.redraw, edges.probability)


def _drawn(recipe: Recipe, size: int, labels: object, rng: np.random.Generator | None) -> Any:
    return recipe(size=size, labels=labels, rng=rng)
