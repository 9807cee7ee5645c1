"""What commands print: results on standard output, and all else on standard error."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NoReturn

import typer

from ..core.arrays import Vector
from ..core.display import by_node, largest, printable, summary
from ..core.results import Status

REFUTED, ONLY_BOUNDS = 1, 3
MOST_NODES = 200


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. No cell is wrapped or cut, so the output can be piped."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())


def print_result(result: Any, *more: tuple[str, object]) -> None:
    """Print the value, the bounds and the status, and then the witness or the largest weights."""
    rows, (labels, columns) = [*summary(result), *more], by_node(result)
    print_table([*rows, ("nodes", node_list(labels))] if "position" in columns else rows)
    for name in columns.keys() & {"probability", "weight"}:
        print_weights(name, labels, columns[name])


def print_weights(name: str, labels: Sequence[Hashable], weights: Vector) -> None:
    """Print the largest weights, by node."""
    shown, more = largest(weights)
    print()
    print_table([("node", name), *((labels[i], f"{weights[i]:.6g}") for i in shown)])
    if more:
        print(f"{more}, which --json lists")


def node_list(nodes: Sequence[Hashable]) -> str:
    shown = ", ".join(map(str, nodes[:MOST_NODES])) or "none"
    rest = len(nodes) - MOST_NODES
    return shown if rest <= 0 else f"{shown} and {rest:,} more, which --json lists"


def refute(fault: str | None) -> None:
    """End the command if there is a fault."""
    if fault:
        say(fault)
        raise typer.Exit(REFUTED)


def finish(results: Iterable[Any]) -> NoReturn:
    proved = all(result.status is Status.OPTIMAL for result in results)
    raise typer.Exit(0 if proved else ONLY_BOUNDS)
