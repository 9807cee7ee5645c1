"""The graphs that the benchmarks run on: a folder's, with their known answers, and random ones."""

import csv
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import networkx as nx

from graphopt import FeedbackGraph, InputWarning, read_graph


class Case(NamedTuple):
    name: str
    load: Callable[[], FeedbackGraph]
    answer: float | None = None


def table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def cases(
    folder: Path, column: str, sizes: Iterable[int], densities: Iterable[float]
) -> Iterator[Case]:
    """Yield the files of answers.csv with their answers in `column`, and then each G(n, p)."""
    for row in table(folder / "answers.csv"):
        flags = row["directed"] == "yes", row["complement"] == "yes"
        answer = float(row[column]) if row[column] else None
        yield Case(row["file"], partial(_read, folder / row["file"], *flags), answer)
    for size, density in product(sizes, densities):
        yield Case(f"G({size}, {density})", partial(_random, size, density))


def _read(path: Path, directed: bool, complement: bool) -> FeedbackGraph:
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        graph = read_graph(path, directed=directed or None, add_self_loops=True)
    return graph.complement() if complement else graph


def _random(size: int, density: float) -> FeedbackGraph:
    return FeedbackGraph(nx.gnp_random_graph(size, density, seed=0))
