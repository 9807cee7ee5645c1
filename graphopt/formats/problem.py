"""Problem files: a graph, its rewards or losses, and gamma, in JSON."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..core.arrays import Vector
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.scalars import choice, real
from ..core.vectors import positions, vector
from .documents import convert, read_object
from .edges import Options, build, summary
from .graphs import only_graph, read_file
from .parsers.npy import matrix_edges
from .source import PathLike, Source, opened
from .text.values import label_finder


@dataclass(frozen=True)
class ProblemFile:
    """A problem file's contents. ``reading`` is one line that says how its graph was read."""

    graph: FeedbackGraph
    losses: Vector
    gamma: float
    candidates: tuple[Hashable, ...] | None
    description: str | None
    optimum: float | None
    reading: str


@dataclass(frozen=True, kw_only=True)
class _Keys(Options):
    graph: str | list[list[float]]
    gamma: float
    rewards: list[float] | dict[str, float] | None = None
    losses: list[float] | dict[str, float] | None = None
    candidates: list[int | str] | None = None
    description: str | None = None
    optimum: float | None = None
    format_version: Literal[1] = 1


def read_problem(path: PathLike, **options: Any) -> ProblemFile:
    """Read a problem file. The keywords are `read_graph`'s, and override the file's own keys."""
    with opened(path) as source:
        expected = "a problem file is one JSON object, with graph, rewards and gamma"
        document = read_object(source, expected)
        with source.blamed():
            for key in document:
                choice(key, "key", _Keys.__dataclass_fields__)
        given = {key: value for key, value in options.items() if value is not None}
        keys = replace(convert(source, document, _Keys), **given)
        graph, reading = _graph(source, keys)
    with source.blamed():
        gamma, candidates = real(keys.gamma, "gamma", 0), None
        optimum = None if keys.optimum is None else real(keys.optimum, "optimum")
        if keys.candidates is not None:
            candidates = tuple(map(label_finder(graph.labels), keys.candidates))
            positions(graph, candidates, "candidates")
        losses = _losses(graph, keys)
    return ProblemFile(graph, losses, gamma, candidates, keys.description, optimum, reading)


def _graph(source: Source, keys: _Keys) -> tuple[FeedbackGraph, str]:
    if isinstance(keys.graph, str):
        path = source.path.parent / keys.graph.replace("\\", "/")  # As typed on Windows.
        file = read_file(path, **{key: getattr(keys, key) for key in Options.__dataclass_fields__})
        return only_graph(path, file), file.description
    if (keys.format, keys.weight, keys.label) != (None, None, None):
        raise source.error("format, weight and label are for a graph file, but graph is a matrix")
    graph, loops = build(source, matrix_edges(source, keys.graph), keys)
    return graph, f"Read {source.path} as a problem with a matrix: {summary(graph, loops)}"


def _losses(graph: FeedbackGraph, keys: _Keys) -> Vector:
    if (keys.rewards is None) == (keys.losses is None):
        found = "neither" if keys.rewards is None else "both"
        raise InputError(f"a problem needs one of rewards and losses, but this has {found}")
    name = "losses" if keys.rewards is None else "rewards"
    values = getattr(keys, name)
    if isinstance(values, dict):
        nodes = list(map(label_finder(graph.labels), values))
        if len(set(nodes)) < len(nodes):
            raise InputError(f"{name} has two spellings of {Counter(nodes).most_common(1)[0][0]!r}")
        values = dict(zip(nodes, values.values(), strict=True))
    result = vector(graph, values, name)
    return result if name == "losses" else 0.0 - result
