"""What commands print: results on standard output, and all else on standard error."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np
import typer

from ..analysis.catalogue import quantity_of
from ..core.arrays import Vector
from ..core.results import Result, Status

ONLY_BOUNDS = 3
MOST_ROWS = 30
MOST_NODES = 200


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def plain(text: object) -> str:
    """Spell out control characters, so that a name in a file cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def figure(value: float) -> str:
    return f"{value:.9g}"


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. No cell is wrapped or cut, so the output can be piped."""
    from rich.cells import cell_len

    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())


def print_result(result: Any, *more: tuple[str, object]) -> None:
    """Print the value, the bounds and the status, and then the witness or the largest weights."""
    title = quantity_of(result).title or result.quantity.replace("_", " ")
    bounds = f"{figure(result.lower_bound)} to {figure(result.upper_bound)}"
    rows = [(title, figure(result.value)), ("bounds", bounds), ("status", result.status), *more]
    print_table([*rows, ("nodes", node_list(result.nodes))] if hasattr(result, "nodes") else rows)
    for name, heading in (("probabilities", "probability"), ("weights", "weight")):
        if hasattr(result, name):
            print_weights(heading, result.labels, getattr(result, name))


def print_weights(name: str, labels: Sequence[Hashable], weights: Vector) -> None:
    """Print the largest weights, by node."""
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    print()
    print_table([("node", name), *((labels[i], f"{weights[i]:.6g}") for i in order[:MOST_ROWS])])
    if order.size > MOST_ROWS:
        print(f"and {order.size - MOST_ROWS:,} more, which --json lists")


def node_list(nodes: Sequence[Hashable]) -> str:
    shown = ", ".join(map(str, nodes[:MOST_NODES])) or "none"
    rest = len(nodes) - MOST_NODES
    return shown if rest <= 0 else f"{shown} and {rest:,} more, which --json lists"


def finish(results: Iterable[Result]) -> NoReturn:
    proved = all(result.status is Status.OPTIMAL for result in results)
    raise typer.Exit(0 if proved else ONLY_BOUNDS)
