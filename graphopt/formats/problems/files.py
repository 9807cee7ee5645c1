"""Reading and saving problem files."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np

from ...core.constraints import linear_rows, rows_matrix
from ...core.errors import InputError
from ...core.files import PathLike, checked_path, write_file
from ...core.graph import FeedbackGraph
from ...core.matrices import check_size
from ...core.scalars import choice, real
from ...core.vectors import by_label, shuffled, vector
from ..documents import read_object, restored_labels
from ..edges import Options, build
from ..graphs import checked_options, read_file
from ..parsers.npy import matrix_edges
from ..source import Source, opened
from ..text.values import label_finder
from .problem import ARGUMENTS, Problem, check_names, checked

_EXPECTED = "a problem file is one JSON object, with graph, rewards and gamma"


def read_problem(path: PathLike, **options: Any) -> Problem:
    """Read a problem file. The keywords are `read_graph`'s, and override the file's own keys.

    Raises
    ------
    InputError
        If the file is missing or malformed, or its arguments do not fit its graph.

    Examples
    --------
    >>> import pathlib, tempfile, graphopt
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "case.json")
    ...     _ = path.write_text('{"graph": [[1, 0], [0, 1]], "rewards": [1, 0], "gamma": 10}')
    ...     problem = read_problem(path)
    >>> round(graphopt.minimize_dec(problem.graph, **problem.arguments).value, 5)
    0.1
    """
    given = {key: x for key, x in vars(checked_options(options)).items() if x is not None}
    with opened(path) as source:
        keys = replace(_keys(source), **given)
        graph, reading = _graph(source, keys)
        optimum = None if keys.optimum is None else real(keys.optimum, "optimum")
        arguments = _arguments(graph, keys)
    candidates = arguments.pop("candidates", None)
    return Problem(graph, arguments, keys.quantity, optimum, keys.description, candidates, reading)


def save_problem(problem: Problem, path: PathLike) -> None:
    """Write a problem as one file, which holds the graph too. It replaces only a problem file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> problem = Problem(FeedbackGraph([[1, 1], [0, 0]]), {"losses": [1, 0], "gamma": 1e9})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_problem(problem, pathlib.Path(folder, "case.json"))
    ...     read_problem(pathlib.Path(folder, "case.json")).arguments
    {'losses': array([1., 0.]), 'gamma': 1000000000.0}
    """
    if not isinstance(problem, Problem):
        raise InputError(f"problem must be a graphopt.Problem, not {problem!r:.60}")
    content = (problem.to_json() + "\n").encode()
    write_file(checked_path(path), content, kind="a problem file", is_kind=_is_problem_file)


def _is_problem_file(path: Path) -> bool:
    try:
        with opened(path) as source:
            _keys(source)
    except InputError:
        return False
    return True


_Values: TypeAlias = list[float] | dict[str, float]


class _Edges(msgspec.Struct, forbid_unknown_fields=True):
    nodes: int
    edges: list[tuple[int, int, float]]


class _Row(msgspec.Struct, forbid_unknown_fields=True):
    coefficients: _Values
    at_least: float | None = None
    at_most: float | None = None


@dataclass(frozen=True, kw_only=True)
class _Keys(Options):
    graph: str | list[list[float]] | _Edges
    labels: list[Any] | None = None
    quantity: str = "dec"
    gamma: float | None = None
    rewards: _Values | None = None
    losses: _Values | None = None
    at_least: float | _Values | None = None
    at_most: float | _Values | None = None
    min_seen: float | _Values | None = None
    constraints: list[_Row] | None = None
    costs: list[float | None] | dict[str, float | None] | None = None  # null is infinite.
    weights: _Values | None = None
    budget: float | None = None
    values: _Values | None = None
    targets: list[Any] | None = None
    candidates: list[Any] | None = None
    description: str | None = None
    optimum: float | None = None
    format_version: Literal[1] = 1


def _keys(source: Source) -> _Keys:
    document = read_object(source, _EXPECTED)
    for key in document:
        choice(key, "key", _Keys.__dataclass_fields__)
    try:
        return msgspec.convert(document, _Keys)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(str(error).replace("`$.", "`")) from None


def _graph(source: Source, keys: _Keys) -> tuple[FeedbackGraph, str]:
    options = {key: getattr(keys, key) for key in Options.__dataclass_fields__}
    if isinstance(keys.graph, str):
        if keys.labels is not None:
            raise InputError("labels is for a matrix, but graph is a file, which has its own")
        path = source.path.parent / keys.graph.replace("\\", "/")  # As typed on Windows.
        chances = keys.quantity in ("dec", "fractional_domination")
        file = read_file(path, probabilities=chances, **options)
        if file.literal:
            _check_list(keys, len(file.graph), *file.literal)
        return file.graph, file.description
    for key, value in options.items():
        if value is not None and key not in ("directed", "add_self_loops"):
            raise InputError(f"{key} is for a graph file, but graph is a matrix")
    matrix: Any = keys.graph
    if isinstance(matrix, _Edges):
        check_size(matrix.nodes, len(matrix.edges))
        matrix = FeedbackGraph.from_edges(
            matrix.edges, nodes=range(matrix.nodes), directed=True, add_self_loops=False
        ).to_sparse()
    graph, summary = build(matrix_edges(matrix), keys)
    if keys.labels is not None:
        graph = FeedbackGraph(graph, labels=restored_labels(keys.labels))
    return graph, f"Read {source.path} as a problem with a matrix: {summary}"


def _check_list(keys: _Keys, size: int, key: str, literal: object) -> None:
    """Stored lists of rewards follow the graph file's ids as written, and must not move."""
    values = keys.losses if keys.rewards is None else keys.rewards
    if isinstance(values, list) and not (key == "header" and len(values) == size):
        raise InputError(
            f"the list of values may follow the ids of {keys.graph} as written, which are not its "
            f'nodes in order. If so, set "{key}" to {json.dumps(literal)}; if not, give an object '
            "by label"
        )


def _arguments(graph: FeedbackGraph, keys: _Keys) -> dict[str, Any]:
    names = dict.fromkeys(name for each in ARGUMENTS.values() for name in each)
    stated = {name: value for name in names if (value := getattr(keys, name)) is not None}
    check_names(keys.quantity, stated)
    if keys.candidates is not None:
        stated["candidates"] = keys.candidates
    arguments = {name: _argument(graph, name, value) for name, value in stated.items()}
    if "rewards" in arguments:
        losses = 0.0 - vector(graph, arguments.pop("rewards"), "rewards")
        return {"losses": by_label(graph, losses), **arguments}
    return arguments


def _argument(graph: FeedbackGraph, name: str, value: Any) -> Any:
    """Turn a key's value into the solver's keyword."""
    if name in ("targets", "candidates"):
        known, find = set(graph.labels), label_finder(graph.labels)
        return checked(graph, name, [x if x in known else find(x) for x in restored_labels(value)])
    if name == "constraints":
        return _constraints(graph, value)
    if isinstance(value, float):
        return checked(graph, name, value)
    return by_label(graph, checked(graph, name, _values(graph, value, name)))


def _values(graph: FeedbackGraph, values: Any, name: str) -> Any:
    """Take a list by position, whatever the labels are, and an object by name."""
    if isinstance(values, list):
        return by_label(graph, [np.inf if x is None else x for x in values])
    nodes = list(map(label_finder(graph.labels), values))
    if len(set(nodes)) < len(nodes):
        raise InputError(f"{name} has two spellings of {Counter(nodes).most_common(1)[0][0]!r}")
    return dict(zip(nodes, (np.inf if x is None else x for x in values.values()), strict=True))


def _constraints(graph: FeedbackGraph, stated: list[_Row]) -> list[Any]:
    from scipy.optimize import LinearConstraint  # Slow to import, and seldom needed.

    named = [
        msgspec.structs.asdict(row) | {"coefficients": _values(graph, row.coefficients, "a row")}
        for row in stated
    ]
    found = linear_rows(graph, named)
    if found is None or shuffled(graph):
        return named
    A = rows_matrix(found.A, len(graph))
    return [LinearConstraint(A.toarray() if len(graph) <= 1000 else A, found.lower, found.upper)]
