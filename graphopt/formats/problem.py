"""Problem files: a graph, its rewards or losses, and gamma, in JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ..core.arguments import choice, number, positions, vector
from ..core.arrays import Vector
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.matrices import from_dense
from .binary import matrix_edges
from .documents import convert, read_object
from .edges import blaming, build, summary
from .graphs import only_graph, read_file
from .source import PathLike, Source, opened
from .values import normalised


@dataclass(frozen=True)
class Problem:
    """A problem file's contents. ``reading`` is one line that says how its graph was read."""

    graph: FeedbackGraph
    losses: Vector
    gamma: float
    candidates: tuple[Hashable, ...] | None
    description: str | None
    optimum: float | None
    reading: str


@dataclass(frozen=True)
class _Keys:
    graph: str | list[list[float]]
    gamma: float
    rewards: list[float] | dict[str, float] | None = None
    losses: list[float] | dict[str, float] | None = None
    format: str | None = None
    directed: bool | None = None
    add_self_loops: bool | None = None
    weight: str | None = None
    candidates: list[int | str] | None = None
    description: str | None = None
    optimum: float | None = None
    format_version: Literal[1] = 1


def read_problem(
    path: PathLike,
    *,
    format: str | None = None,
    directed: bool | None = None,
    add_self_loops: bool | None = None,
    weight: str | None = None,
) -> Problem:
    """Read a problem file. The keywords are `read_graph`'s, and override the file's own keys."""
    given = {
        "format": format,
        "directed": directed,
        "add_self_loops": add_self_loops,
        "weight": weight,
    }
    with opened(path) as source:
        return _problem(source, given)


def _problem(source: Source, given: dict[str, Any]) -> Problem:
    keys = replace(_parse(source), **{k: value for k, value in given.items() if value is not None})
    graph, reading = _graph(source, keys)
    with blaming(source):
        gamma = number(keys.gamma, "gamma", allow_zero=True)
        if keys.optimum is not None and not np.isfinite(keys.optimum):
            raise InputError(f"optimum must be a finite number, not {keys.optimum}")
        losses, candidates = _losses(graph, keys), _candidates(graph, keys)
    return Problem(graph, losses, gamma, candidates, keys.description, keys.optimum, reading)


def labels_by_text(graph: FeedbackGraph) -> dict[str, Hashable]:
    """Map each label's spelling to the label: its own, and the normal one where that is free."""
    exact = {str(label): label for label in graph.labels}
    return {normalised(text): label for text, label in exact.items()} | exact


def _parse(source: Source) -> _Keys:
    document = read_object(
        source, "a problem file is one JSON object, with graph, rewards and gamma"
    )
    with blaming(source):
        for key in document:
            choice(key, "each key", _Keys.__dataclass_fields__)
    return convert(source, document, _Keys)


def _graph(source: Source, keys: _Keys) -> tuple[FeedbackGraph, str]:
    if isinstance(keys.graph, str):
        path = source.path.parent / keys.graph.replace("\\", "/")  # As typed on Windows.
        file = read_file(
            path,
            format=keys.format,
            directed=keys.directed,
            add_self_loops=keys.add_self_loops,
            weight=keys.weight,
        )
        return only_graph(path, file), file.description
    if keys.weight is not None or keys.format is not None:
        raise source.error("format and weight are for a graph file, but graph is a matrix")
    with blaming(source):
        edges = matrix_edges(from_dense(keys.graph))
    graph, loops = build(source, edges, keys.directed, keys.add_self_loops)
    return graph, f"Read {source.path} as a problem with a matrix: {summary(graph, loops)}"


def _label(label: dict[str, Hashable], node: int | str) -> Hashable:
    """JSON's keys are always text. What is no label stays as it is, to be named in the error."""
    return label.get(str(node), label.get(normalised(str(node)), node))


def _losses(graph: FeedbackGraph, keys: _Keys) -> Vector:
    if (keys.rewards is None) == (keys.losses is None):
        found = "neither" if keys.rewards is None else "both"
        raise InputError(f"a problem needs one of rewards and losses, but this has {found}")
    name = "losses" if keys.rewards is None else "rewards"
    values = getattr(keys, name)
    if isinstance(values, dict):
        label = labels_by_text(graph)
        nodes = [_label(label, key) for key in values]
        if len(set(nodes)) < len(nodes):
            raise InputError(f"{name} has two spellings of {Counter(nodes).most_common(1)[0][0]!r}")
        values = dict(zip(nodes, values.values(), strict=True))
    result = vector(graph, values, name)
    return result if name == "losses" else 0.0 - result


def _candidates(graph: FeedbackGraph, keys: _Keys) -> tuple[Hashable, ...] | None:
    if keys.candidates is None:
        return None
    label = labels_by_text(graph)
    candidates = tuple(_label(label, node) for node in keys.candidates)
    positions(graph, candidates, "candidates")
    return candidates
