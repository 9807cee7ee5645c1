"""Experiment files: read, expanded and checked before any run starts."""

import contextlib
import hashlib
import itertools
import json
import os
import re
import tomllib
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from graphopt import FeedbackGraph, InputError, InputWarning

from ..arguments import MAX_ACTIONS, choice, integer, located, text
from ..environments.datasets import Dataset
from ..environments.environment import Environment
from .graphs import GraphSource, drawn, is_graph, matched
from .grids import combinations, describe, overridden, to_json, variants
from .kinds import ENVIRONMENTS, GRAPHS, ORACLES, POLICIES, PolicyRecipe, Recipe
from .schema import Document, GraphSection, PolicySection, ScenarioSection, Table, as_table, parsed
from .simulation import Scenario, rehearse

MAX_RUNS = 1_000_000
# tomllib takes time and memory in the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){200}""")


@dataclass(frozen=True)
class Contender:
    """A named policy, with its settings by description. Several settings are there to be tuned."""

    name: str
    repeats: int
    settings: dict[str, PolicyRecipe]


@dataclass(frozen=True)
class Experiment:
    """Every scenario crossed with every policy.

    ``definition`` is the experiment as plain data, and ``files`` the SHA-256 of each file it reads.
    """

    document: Document
    scenarios: list[Scenario]
    contenders: list[Contender]
    definition: dict[str, Any]
    files: dict[str, str]


def built_in() -> dict[str, Path]:
    """Return the files of the built-in experiments, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("builtin/*.toml"))}


def load(source: str | os.PathLike[str] | Table, **overrides: int | None) -> Experiment:
    """Load a built-in experiment, a file, or a mapping with a file's keys."""
    given = {key: value for key, value in overrides.items() if value is not None}
    if isinstance(source, Mapping):
        with _within_means():
            return _build({**source, **given}, Path())
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"experiment must be a name, a path or a mapping, not {source!r:.60}")
    path = Path(source)
    if isinstance(source, str) and source == path.stem and not os.path.isfile(path):
        path = built_in()[choice(source, "experiment", built_in())]
    with located(os.fspath(source)), _within_means():
        return _build({**read_toml(path), **given}, path.parent)


@contextlib.contextmanager
def _within_means() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError("its tables or lists are nested too deeply") from None
    except MemoryError:
        raise InputError("there is not enough memory to set the experiment up") from None


def read_toml(path: Path) -> dict[str, Any]:
    """Parse an experiment file."""
    try:
        content = path.read_text(encoding="utf-8-sig")
        if _ENDLESS_KEY.search(content):
            raise RecursionError
        return tomllib.loads(content)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        escapes = any(word in str(error) for word in ("Unescaped", "hex value"))
        hint = "; write a Windows path in 'single quotes'" if escapes else ""
        raise InputError(f"it is not valid TOML: {error}{hint}") from None


def _build(table: Table, folder: Path) -> Experiment:
    document, files = parsed(table, Document, closed=True), _Files(folder)
    contenders = [_contender(t, document.repeats) for t in variants(document.policy, "policy")]
    scenarios = [_scenario(t, files) for t in variants(document.scenario, "scenario")]
    definition = json.loads(to_json(msgspec.structs.asdict(document)))
    experiment = Experiment(document, scenarios, contenders, definition, files.digests)
    _check_size(experiment)
    _rehearse(experiment)
    return experiment


def _contender(table: Table, repeats: int) -> Contender:
    with located(f"policy {table['name']!r}"):
        section = parsed(table, PolicySection)
        points = combinations(section.tune, "tune")
        # Either would give a row the name of a setting that its runs did not have.
        for path in points[0]:
            if path.partition(".")[0] in set(PolicySection.__struct_fields__) - {"oracle"}:
                raise InputError(f"{path!r} is no setting of the policy, so it cannot be tuned")
            for other in combinations(section.grid, "grid")[0]:
                if f"{other}.".startswith(f"{path}."):
                    raise InputError(f"{other!r} is under both grid and tune; keep it in one")
        settings = {describe(point): _policy_recipe(overridden(table, point)) for point in points}
    return Contender(section.name, min(repeats, section.max_repeats), settings)


def _policy_recipe(table: Table) -> PolicyRecipe:
    policy = POLICIES.recipe(table, PolicySection.__struct_fields__)
    if "oracle" in table and "oracle" not in policy.needs:
        raise InputError("this kind of policy takes no oracle; leave the key out")
    with located("oracle"):
        return PolicyRecipe(policy, ORACLES.recipe(table["oracle"]) if "oracle" in table else None)


class _Files:
    """Finds the files that an experiment names, beside its own file, and notes their contents."""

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


def _scenario(table: Table, files: _Files) -> Scenario:
    with located(f"scenario {table['name']!r}"):
        section = parsed(table, ScenarioSection, closed=True)
        with located("environment"):
            environment = files.resolved(ENVIRONMENTS.recipe(section.environment))()
            integer(getattr(environment, "actions", None), "actions", 1, MAX_ACTIONS)
        graph = getattr(environment, "graph", None) if section.graph is None else section.graph
        if graph is None:
            raise InputError("the key 'graph' is missing; \"bandit\" has no side observations")
        with located("graph"):
            source = _graph_source(graph, environment, files)
            next(source.stream(np.random.default_rng(0)))
    return Scenario(section.name, environment, source)


def _graph_source(graph: object, environment: Environment, files: _Files) -> GraphSource:
    size, labels = environment.actions, getattr(environment, "labels", None)
    if is_graph(graph):
        return GraphSource(matched(graph, labels), size)
    table = as_table(graph, "graph")
    recipe = files.resolved(GRAPHS.recipe(table, GraphSection.__struct_fields__))
    redraw, probability = msgspec.structs.astuple(parsed(table, GraphSection))
    if redraw and "rng" not in recipe.needs:
        raise InputError("redraw needs a random graph, and this kind is the same every time")

    def draw(rng: np.random.Generator | None) -> FeedbackGraph:
        return drawn(recipe(size=size, labels=labels, rng=rng), labels)

    return GraphSource(draw if "rng" in recipe.needs else draw(None), size, redraw, probability)


def _check_size(experiment: Experiment) -> None:
    horizon, tuning = experiment.document.horizon, experiment.document.tuning_repeats
    sizes = [(contender.repeats, len(contender.settings)) for contender in experiment.contenders]
    runs = len(experiment.scenarios) * sum(repeats + (n > 1) * n * tuning for repeats, n in sizes)
    if runs > MAX_RUNS:
        raise InputError(f"the experiment has {runs:,} runs, and the limit is {MAX_RUNS:,}")
    for scenario in experiment.scenarios:
        if isinstance(data := scenario.environment, Dataset) and data.rows < horizon:
            warnings.warn(
                f"scenario {scenario.name!r} has {data.rows:,} rows for {horizon:,} "
                "rounds, so policies will meet rows again",
                InputWarning,
                stacklevel=2,
            )


def _rehearse(experiment: Experiment) -> None:
    """Play a few rounds of everything, so that what cannot run says so now."""
    for scenario, contender in itertools.product(experiment.scenarios, experiment.contenders):
        for recipe in contender.settings.values():
            try:
                rehearse(scenario, recipe, experiment.document.horizon)
            except InputError as error:
                place = f"policy {contender.name!r} in scenario {scenario.name!r}"
                raise InputError(f"{place}: {error}") from None
            except Exception:
                continue  # A fault in a plug-in fails its own runs, which report it, and no others.
