"""The options that constrain the convex program, and the tables of what matters most in it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Annotated, Any

import numpy as np
from typer import Option

import graphopt

from ..core.constraints import UNLIMITED, limit
from ..core.errors import InputError
from ..core.spelling import is_number, value_of
from ..core.vectors import by_label, positions
from ..formats import Problem
from ..formats.text.values import label_finder
from .inputs import overridden
from .output import print_table

MOST_ROWS = 10


def _option(subject: str) -> Any:
    return Option(metavar="[NODE=]P", help=f"{subject}, for one node or for all. May be repeated.")


AtLeast = Annotated[list[str] | None, _option("A floor on the probability of playing")]
AtMost = Annotated[list[str] | None, _option("A cap on the probability of playing")]
MinSeen = Annotated[list[str] | None, _option("A floor on the probability of being seen")]


def with_limits(problem: Problem, **options: list[str] | None) -> Problem:
    """Lay the options over the problem's own limits: first those for all nodes, then the named."""
    graph = problem.graph
    for name, texts in options.items():
        if not texts:
            continue
        option, find = f"--{name.replace('_', '-')}", label_finder(graph.labels)
        values = limit(graph, problem.arguments.get(name, UNLIMITED[name]), name)
        for text in sorted(texts, key=lambda text: "=" in text):
            node, named, number = text.rpartition("=")
            if not (is_number(number) and 0.0 <= value_of(number) <= 1.0):
                raise InputError(
                    f"{option} takes a probability, such as 0.05 or hub=0.05, not {text!r:.60}"
                )
            places = positions(graph, [find(node)], option) if named else slice(None)
            values[places] = value_of(number)
        problem = overridden(problem, **{name: by_label(graph, values)})
    return problem


def print_prices(result: graphopt.DecResult, tol: float) -> None:
    """Print the dearest constraints, but none whose price is within the solve's noise."""
    rows: list[tuple[float, str, Hashable]] = []
    for name, prices in (result.prices or {}).items():
        for i in _largest(prices):
            rows.append(
                (prices[i], name, f"row {i}" if name == "constraints" else result.labels[i])
            )
    rows.sort(key=lambda row: -abs(row[0]))
    noise = min(1e3 * tol, 1e-3) * result.value
    shown = [(name, at, f"{price:.4g}") for price, name, at in rows if abs(price) > noise]
    if shown:
        print()
        print_table([("constraint", "at", "price"), *shown[:MOST_ROWS]])


def print_sensitivity(slopes: graphopt.Sensitivity) -> None:
    """Print the steepest derivatives of the optimum."""
    labels, edges = slopes.labels, slopes.edges.tocoo()
    by_node = [(labels[i], f"{0.0 - slopes.losses[i]:.4g}") for i in _largest(slopes.losses)]
    by_edge = [
        (labels[edges.row[k]], labels[edges.col[k]], f"{edges.data[k]:.4g}")
        for k in _largest(edges.data)
    ]
    print(f"\nslope in gamma  {slopes.gamma:.4g}\n")
    print_table([("node", "slope in its reward"), *by_node])
    print()
    print_table([("playing", "reveals", "slope in its probability"), *by_edge])


def sensitivity_document(slopes: graphopt.Sensitivity) -> dict[str, Any]:
    """Give each edge that has a slope as the positions of its ends, and that slope."""
    edges = slopes.edges.tocoo()
    listed = zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True)
    return {"losses": slopes.losses, "gamma": slopes.gamma, "edges": [e for e in listed if e[2]]}


def _largest(values: Any) -> Iterator[int]:
    return (i for i in np.argsort(-abs(values), kind="stable")[:MOST_ROWS].tolist() if values[i])
