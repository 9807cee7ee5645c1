"""Build a scenario's environment and graphs, from the files that it names."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from graphopt import FeedbackGraph, InputError
from graphopt.core.errors import warn

from ..arguments import MAX_ACTIONS, check_model_size, choice, integer, located, text
from ..environments.datasets import Dataset
from .graphs import GraphSource, drawn, matched
from .kinds import Recipe
from .sections import Setup, read_graph
from .simulation import REGRETS, Scenario


class Files:
    """Finds the files that an experiment names, beside its own file, and notes their SHA-256."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.digests: dict[str, str] = {}

    def resolved(self, recipe: Recipe) -> Recipe:
        if "path" not in recipe.options:
            return recipe
        given = recipe.options["path"]
        written = os.fspath(given) if isinstance(given, os.PathLike) else text(given, "path")
        path = self._folder / os.path.expanduser(written)
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"{str(path)!r} is not an ordinary file")
        try:
            with path.open("rb") as file:
                self.digests[written] = hashlib.file_digest(file, "sha256").hexdigest()
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"cannot read {str(path)!r}: {reason}") from None
        return replace(recipe, options={**recipe.options, "path": path})


def with_files(setup: Setup, files: Files) -> Setup:
    """Return the scenario with its paths made good, once their files are known to be readable."""
    with located(f"scenario {setup.variant.name!r}"):
        with located("environment"):
            environment = files.resolved(setup.environment)
        with located("graph"):
            graph = files.resolved(setup.graph) if isinstance(setup.graph, Recipe) else setup.graph
    return replace(setup, environment=environment, graph=graph)


def build(setup: Setup, files: Files) -> Scenario:
    """Build a scenario, and draw one of its graphs to see that it fits."""
    name = setup.variant.name
    with located(f"scenario {name!r}"):
        with located("environment"):
            environment = setup.environment(horizon=setup.horizon)
            integer(getattr(environment, "actions", None), "actions", 1, MAX_ACTIONS)
            regret = setup.regret or getattr(environment, "regret_kind", REGRETS[0])
            choice(regret, "regret", REGRETS)
        waiting = min(setup.feedback.delay + setup.feedback.batch, setup.horizon)
        check_model_size(waiting * environment.actions, "(delay + batch) x actions")
        graph, edges = setup.graph, setup.edges
        if graph is None:
            graph, edges = read_graph(getattr(environment, "graph", None), {})
        source = None
        if graph is not None:
            with located("graph"):
                source = GraphSource(
                    _graphs(graph, environment, files),
                    environment.actions,
                    edges.redraw,
                    edges.probability,
                )
                next(source.stream(np.random.default_rng(0)))
        elif not getattr(environment, "draws_graphs", False):
            raise InputError("the key 'graph' is missing; \"bandit\" has no side observations")
    if isinstance(environment, Dataset) and environment.rows < setup.horizon:
        warn(
            f"scenario {name!r} has {environment.rows:,} rows for {setup.horizon:,} rounds, "
            "so policies will meet rows again"
        )
    return Scenario(name, environment, source, regret, setup.feedback, setup.distortion)


def _graphs(graph: Recipe | FeedbackGraph, environment: Any, files: Files) -> Any:
    """Return the one graph, or a function that draws one."""
    size, labels = environment.actions, getattr(environment, "labels", None)
    if isinstance(graph, FeedbackGraph):
        return matched(graph, labels)
    recipe = files.resolved(graph)

    def draw(rng: np.random.Generator | None) -> FeedbackGraph:
        return drawn(recipe(size=size, labels=labels, rng=rng), labels)

    return draw if "rng" in recipe.needs else draw(None)
