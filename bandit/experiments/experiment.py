"""Experiment files: read, expanded and checked before any run starts."""

import contextlib
import hashlib
import json
import os
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from graphopt import InputError, InputWarning

from ..arguments import MAX_ACTIONS, MAX_HORIZON, choice, flag, integer, located, real, text
from ..environments.datasets import Dataset
from ..environments.environment import Environment
from .graphs import GraphSource, drawn, is_graph, matched
from .grids import combinations, describe, overridden, to_json
from .kinds import ENVIRONMENTS, GRAPHS, ORACLES, POLICIES, PolicyRecipe, Recipe, Table, as_table
from .simulation import Scenario, simulate

MAX_NAMES = 64  # Scenarios, and policies, after grids are expanded.
MAX_REPEATS = 10_000
MAX_RUNS = 1_000_000
REHEARSAL = 4  # Rounds that are enough to meet a policy's objections and compile its kernels.
_DEFAULTS = {"description": "", "repeats": 10, "tuning_repeats": 5, "seed": 0}
_RUNNER_KEYS = ("name", "grid", "tune", "max_repeats")
# tomllib takes time and memory in the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){200}""")
_TOO_DEEP = "its tables or lists are nested too deeply"
T = TypeVar("T")


@dataclass(frozen=True)
class Contender:
    """A named policy, with its settings by description. Several settings are there to be tuned."""

    name: str
    repeats: int
    settings: dict[str, PolicyRecipe]

    @property
    def tuned(self) -> bool:
        return len(self.settings) > 1


@dataclass(frozen=True)
class Experiment:
    """Every scenario crossed with every policy.

    ``definition`` is the experiment as plain data, and ``files`` the SHA-256 of each file it reads.
    """

    horizon: int
    tuning_repeats: int
    seed: int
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
        raise InputError(_TOO_DEEP) from None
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
    for key in table:
        choice(key, "key", ["horizon", *_DEFAULTS, "scenario", "policy"])
    table = {**_DEFAULTS, **table}
    if "horizon" not in table:
        raise InputError("the key 'horizon' is missing; write it above the first [[scenario]]")
    repeats = integer(table["repeats"], "repeats", 1, MAX_REPEATS)
    files = _Files(folder)
    experiment = Experiment(
        horizon=integer(table["horizon"], "horizon", 1, MAX_HORIZON),
        tuning_repeats=integer(table["tuning_repeats"], "tuning_repeats", 1, MAX_REPEATS),
        seed=integer(table["seed"], "seed", 0),
        contenders=_sections(table, "policy", partial(_contender, repeats=repeats)),
        scenarios=_sections(table, "scenario", partial(_scenario, files=files)),
        definition=json.loads(to_json(table)),
        files=files.digests,
    )
    _check_size(experiment)
    _rehearse(experiment)
    return experiment


def _sections(table: Table, key: str, build: Callable[[str, Table], T]) -> list[T]:
    """Build each ``[[key]]`` section once for each point of its grid."""
    sections = table.get(key)
    if not (isinstance(sections, list | tuple) and sections):
        raise InputError(f"an experiment needs at least one [[{key}]] section, in double brackets")
    named: list[tuple[str, Table]] = []
    for number, section in enumerate(sections, 1):
        with located(f"{key} {number}"):
            named += _expanded(as_table(section, key), f"{key} {number}")
        if len(named) > MAX_NAMES:
            raise InputError(f"there are over {MAX_NAMES} [[{key}]] variants; split the experiment")
    name, count = Counter(name for name, _ in named).most_common(1)[0]
    if count > 1:
        raise InputError(f"{key} {name!r} appears {count} times; give each its own name")
    built = []
    for name, section in named:
        with located(f"{key} {name!r}"):
            built.append(build(name, section))
    return built


def _expanded(section: dict[str, Any], fallback: str) -> Iterator[tuple[str, Table]]:
    kind = section.get("kind", fallback)
    name = text(section.get("name", getattr(kind, "__name__", str(kind))), "name")
    for point in combinations(section.get("grid", {}), "grid"):
        yield f"{name} ({describe(point)})" if point else name, overridden(section, point)


def _contender(name: str, table: Table, repeats: int) -> Contender:
    points = combinations(table.get("tune", {}), "tune")
    _check_tuned(points[0], combinations(table.get("grid", {}), "grid")[0])
    settings = {describe(point): _policy_recipe(overridden(table, point)) for point in points}
    most = integer(table.get("max_repeats", repeats), "max_repeats")
    return Contender(name, min(repeats, most), settings)


def _check_tuned(tuned: Iterable[str], gridded: Iterable[str]) -> None:
    """Refuse what would give a row the name of a setting that its runs did not have."""
    for path in tuned:
        if path.partition(".")[0] in _RUNNER_KEYS:
            raise InputError(f"{path!r} is no setting of the policy, so it cannot be tuned")
        for other in gridded:
            if f"{other}.".startswith(f"{path}."):
                raise InputError(f"{other!r} is under both grid and tune; keep it in one")


def _policy_recipe(table: Table) -> PolicyRecipe:
    policy = POLICIES.recipe(table, ("oracle", *_RUNNER_KEYS))
    if "oracle" not in table:
        return PolicyRecipe(policy, None)
    if "oracle" not in policy.needs:
        raise InputError("this kind of policy takes no oracle; leave the key out")
    with located("oracle"):
        return PolicyRecipe(policy, ORACLES.recipe(table["oracle"]))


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


def _scenario(name: str, table: Table, files: _Files) -> Scenario:
    for key in table:
        choice(key, "key", ["name", "environment", "graph", "grid"])
    if "environment" not in table:
        raise InputError("the key 'environment' is missing")
    with located("environment"):
        environment = files.resolved(ENVIRONMENTS.recipe(table["environment"]))()
        integer(getattr(environment, "actions", None), "actions", 1, MAX_ACTIONS)
    graph = table.get("graph", getattr(environment, "graph", None))
    if graph is None:
        raise InputError("the key 'graph' is missing; for no side observations, it is \"bandit\"")
    with located("graph"):
        source = _graph_source(graph, environment, files)
        next(source.stream(np.random.default_rng(0)))
    return Scenario(name, environment, source)


def _graph_source(graph: object, environment: Environment, files: _Files) -> GraphSource:
    size, labels = environment.actions, getattr(environment, "labels", None)
    if is_graph(graph):
        return GraphSource(matched(graph, labels), size)
    table = as_table(graph, "graph")
    recipe = files.resolved(GRAPHS.recipe(table, ("redraw", "probability")))
    redraw = flag(table.get("redraw", False), "redraw")
    probability = real(table.get("probability", 1.0), "probability", 0, 1)
    draw = partial(_draw_graph, recipe, size, labels)
    if "rng" in recipe.needs:
        return GraphSource(draw, size, redraw, probability)
    if redraw:
        raise InputError("redraw needs a random graph, and this kind is the same every time")
    return GraphSource(draw(None), size, redraw, probability)


def _draw_graph(recipe: Recipe, size: int, labels: Any, rng: np.random.Generator | None) -> Any:
    return drawn(recipe(size=size, labels=labels, rng=rng), labels)


def _check_size(experiment: Experiment) -> None:
    runs = len(experiment.scenarios) * sum(
        contender.repeats + contender.tuned * len(contender.settings) * experiment.tuning_repeats
        for contender in experiment.contenders
    )
    if runs > MAX_RUNS:
        raise InputError(f"the experiment has {runs:,} runs, and the limit is {MAX_RUNS:,}")
    for scenario in experiment.scenarios:
        if isinstance(data := scenario.environment, Dataset) and data.rows < experiment.horizon:
            warnings.warn(
                f"scenario {scenario.name!r} has {data.rows:,} rows for {experiment.horizon:,} "
                "rounds, so policies will meet rows again",
                InputWarning,
                stacklevel=2,
            )


def _rehearse(experiment: Experiment) -> None:
    """Play a few rounds of everything, so that what cannot run says so now."""
    seed, rounds = np.random.SeedSequence(0), min(REHEARSAL, experiment.horizon)
    for scenario in experiment.scenarios:
        for contender in experiment.contenders:
            with located(f"policy {contender.name!r} in scenario {scenario.name!r}"):
                for recipe in contender.settings.values():
                    with _only_input_errors():
                        simulate(scenario, recipe, experiment.horizon, seed, rounds)


@contextlib.contextmanager
def _only_input_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:
        return  # A fault in a plug-in fails its own runs, which report it, and no others.
