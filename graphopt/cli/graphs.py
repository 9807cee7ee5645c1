"""The commands that take a graph. A file of many graphs gets one answer for each."""

from __future__ import annotations

import inspect
import textwrap
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Option

import graphopt

from ..analysis.catalogue import QUANTITIES
from ..analysis.summary import results_of
from ..core.display import comparison, plain
from ..formats.saved import as_document, to_json
from .inputs import TIME_LIMIT, GraphPath, Json, Reading, TimeLimit, load_graphs
from .output import finish, node_list, print_result, print_table
from .progress import announcing_compilation, showing_bounds


def independence(
    graph: GraphPath,
    reading: Reading,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Find a largest set of nodes with no edge among them.

    With --complement, that is a largest clique.

    Example: graphopt independence C125.9.clq --complement
    """
    _answer("independence_number", graph, reading, json, time_limit=time_limit)


def domination(
    graph: GraphPath,
    reading: Reading,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Solve the fractional domination LP.

    It finds the least total weight on actions that shows each node at least once.

    Example: graphopt domination email-Eu-core.txt --directed
    """
    _answer("fractional_domination", graph, reading, json, time_limit=time_limit)


def analyze(
    graph: GraphPath,
    reading: Reading,
    time_limit: TimeLimit = TIME_LIMIT,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw a small graph and its answers: .png, .svg or .pdf."),
    ] = None,
    json: Json = False,
) -> None:
    """Compute every quantity that decides regret, with advice.

    The time limit is for all of them together.

    Example: graphopt analyze karate.graph --plot karate.png
    """
    from ..analysis.drawing import check_drawable, draw

    (loaded,) = load_graphs(graph, reading, only_one=True)
    if plot is not None:
        check_drawable(loaded, plot)
    with announcing_compilation():
        analysis = graphopt.analyze(loaded, time_limit=time_limit)
    results = results_of(analysis)
    if json:
        print(to_json(vars(analysis) | {name: as_document(r) for name, r in results.items()}))
    else:
        _print_analysis(analysis)
    if plot is not None:
        draw(loaded, analysis, plot)
    finish(results.values())


def _answer(name: str, path: Path, reading: Reading, json: bool, **options: object) -> NoReturn:
    """Solve one of the quantities on each graph of the file, and print the results."""
    graphs, solve = load_graphs(path, reading.suiting(QUANTITIES[name])), getattr(graphopt, name)
    with announcing_compilation(), showing_bounds() as progress:
        if len(graphs) == 1 and "progress" in inspect.signature(solve).parameters:
            options["progress"] = progress
        results = [solve(graph, **options) for graph in graphs]
    if json:
        print(*(to_json(as_document(result)) for result in results), sep="\n")
    elif len(results) > 1:
        print_table(comparison("graph", {str(i): r for i, r in enumerate(results, 1)}))
    else:
        print_result(results[0])
    finish(results)


def _print_analysis(analysis: graphopt.Analysis) -> None:
    print_table(comparison("quantity", results_of(analysis)))
    seen = analysis.observability
    because = f", because of {node_list(seen.nodes)}" if seen.nodes else ""
    for paragraph in (f"Observability: {seen.kind}{because}", *analysis.advice):
        print("\n" + textwrap.fill(plain(paragraph), 80))
