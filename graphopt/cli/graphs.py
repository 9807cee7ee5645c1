"""The commands that take a graph. A file of many graphs gets one answer for each."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Option

import graphopt

from ..formats.saved import as_document, to_json
from ..graph import FeedbackGraph
from ..results import DominationResult, NodeSetResult, Result
from .inputs import (
    TIME_LIMIT,
    Complement,
    Directed,
    Format,
    GraphPath,
    Json,
    Reading,
    SelfLoops,
    TimeLimit,
    Weight,
    load_graph,
    load_graphs,
)
from .output import figure, finish, node_list, plain, print_summary, print_table, print_weights
from .progress import announcing_compilation, showing_bounds


def independence(
    graph: GraphPath,
    format: Format = None,
    directed: Directed = None,
    weight: Weight = None,
    add_self_loops: SelfLoops = None,
    complement: Complement = False,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Find a largest set of nodes with no edge among them.

    With --complement, that is a largest clique.

    Example: graphopt independence C125.9.clq --complement
    """

    def solve(each: FeedbackGraph) -> NodeSetResult:
        with showing_bounds() as progress:
            shown = progress if len(graphs) == 1 else None
            return graphopt.independence_number(each, time_limit=time_limit, progress=shown)

    # Self-loops do not matter here, so a file that leaves them in doubt is no trouble.
    graphs = load_graphs(graph, Reading(format, directed, weight, bool(add_self_loops)), complement)
    _answer(graphs, solve, "independence number", json)


def domination(
    graph: GraphPath,
    format: Format = None,
    directed: Directed = None,
    weight: Weight = None,
    add_self_loops: SelfLoops = None,
    complement: Complement = False,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Solve the fractional domination LP.

    It finds the least total weight on actions that shows each node at least once.

    Example: graphopt domination email-Eu-core.txt --directed
    """

    def solve(each: FeedbackGraph) -> DominationResult:
        return graphopt.fractional_domination(each, time_limit=time_limit)

    graphs = load_graphs(graph, Reading(format, directed, weight, add_self_loops), complement)
    _answer(graphs, solve, "fractional domination number", json)


def analyze(
    graph: GraphPath,
    format: Format = None,
    directed: Directed = None,
    weight: Weight = None,
    add_self_loops: SelfLoops = None,
    complement: Complement = False,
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
    from ..drawing import check_drawable, draw

    loaded = load_graph(graph, Reading(format, directed, weight, add_self_loops), complement)
    if plot is not None:
        check_drawable(loaded, plot)
    with announcing_compilation():
        analysis = graphopt.analyze(loaded, time_limit=time_limit)
    parts = {field.name: getattr(analysis, field.name) for field in fields(analysis)}
    results = {name: part for name, part in parts.items() if isinstance(part, Result)}
    if json:
        print(to_json(parts | {name: as_document(result) for name, result in results.items()}))
    else:
        _print_analysis(analysis, results)
    if plot is not None:
        draw(loaded, analysis, plot)
    finish(results.values())


def _answer(
    graphs: list[FeedbackGraph],
    solve: Callable[[FeedbackGraph], NodeSetResult | DominationResult],
    name: str,
    json: bool,
) -> NoReturn:
    with announcing_compilation():
        results = [solve(graph) for graph in graphs]
    first = results[0]
    if json:
        print(*(to_json(as_document(result)) for result in results), sep="\n")
    elif len(results) > 1:
        _print_results("graph", {str(i): result for i, result in enumerate(results, 1)})
    elif isinstance(first, NodeSetResult):
        print_summary(name, first, ("nodes", node_list(first.nodes)))
    else:
        print_summary(name, first)
        print_weights("weight", first.labels, first.weights)
    finish(results)


def _print_results(heading: str, results: dict[str, Result]) -> None:
    rows = [
        (name, *map(figure, (result.value, result.lower_bound, result.upper_bound)), result.status)
        for name, result in results.items()
    ]
    print_table([(heading, "value", "lower bound", "upper bound", "status"), *rows])


def _print_analysis(analysis: graphopt.Analysis, results: dict[str, Result]) -> None:
    _print_results("quantity", {name.replace("_", " "): result for name, result in results.items()})
    seen = analysis.observability
    because = f", because of {node_list(seen.nodes)}" if seen.nodes else ""
    for paragraph in (f"Observability: {seen.kind}{because}", *analysis.advice):
        print("\n" + textwrap.fill(plain(paragraph), 80))
