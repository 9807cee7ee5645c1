"""The commands that take a graph. A file of many graphs gets one answer for each."""

from __future__ import annotations

import inspect
import textwrap
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Option

import graphopt

from ..analysis.catalogue import QUANTITIES
from ..analysis.saved import as_document, to_json
from ..analysis.summary import results_of
from ..analysis.verification import optimum_fault
from ..core.display import comparison, printable
from ..core.errors import InputError
from .inputs import (
    TIME_LIMIT,
    Costs,
    GraphPath,
    Json,
    Reading,
    Targets,
    TimeLimit,
    Tol,
    Values,
    Weights,
    load_graph_problems,
    load_graphs,
    load_tables,
    overridden,
)
from .output import finish, node_list, print_result, print_table, refute
from .progress import announcing_compilation, showing_bounds

TOLERANCE = QUANTITIES["fractional_domination"].tol


def independence(
    graph: GraphPath,
    reading: Reading,
    weights: Weights = None,
    proof: Annotated[
        bool, Option("--proof", help="Prove the upper bound too. --json has the proof, for verify.")
    ] = False,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Find a largest set of nodes with no edge among them.

    With --complement, that is a largest clique. With --weights, it is a heaviest set.

    Example: graphopt independence C125.9.clq --complement
    """
    tables = {"weights": weights}
    _answer("independence_number", graph, reading, tables, json, proof=proof, time_limit=time_limit)


def theta(
    graph: GraphPath,
    reading: Reading,
    tol: Tol = 1e-4,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Compute the Lovász number.

    It is an upper bound on the independence number that verify can recheck.

    Example: graphopt theta brock400_1.clq --complement
    """
    _answer("lovasz_theta", graph, reading, {}, json, tol=tol, time_limit=time_limit)


def domination(
    graph: GraphPath,
    reading: Reading,
    costs: Costs = None,
    targets: Targets = None,
    integer: Annotated[
        bool, Option("--integer", help="Find a set of actions, in place of the LP's weights.")
    ] = False,
    tol: Tol = TOLERANCE,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Solve the fractional domination LP, or find a dominating set.

    It finds the cheapest weights on actions that show each target at least once.

    \b
    Examples: graphopt domination email-Eu-core.txt --directed
              graphopt domination shops.csv --integer --costs rents.csv
    """
    tables = {"costs": costs, "targets": targets}
    if not integer:
        _answer(
            "fractional_domination", graph, reading, tables, json, tol=tol, time_limit=time_limit
        )
    if tol != TOLERANCE:
        raise InputError("--tol is for the LP; with --integer, stop early with --time-limit")
    _answer("domination_number", graph, reading, tables, json, time_limit=time_limit)


def coverage(
    graph: GraphPath,
    reading: Reading,
    budget: Annotated[
        float | None,
        Option(metavar="NUMBER", help="The most to spend. Without --costs, the set's size."),
    ] = None,
    costs: Costs = None,
    values: Values = None,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Find the actions within a budget that reveal the most.

    \b
    Examples: graphopt coverage karate.graph --budget 2
              graphopt coverage shops.csv --budget 500 --costs rents.csv --values visitors.csv
    """
    tables = {"costs": costs, "values": values}
    _answer("max_coverage", graph, reading, tables, json, budget, time_limit=time_limit)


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


def _answer(
    name: str,
    path: Path,
    reading: Reading,
    tables: dict[str, Path | None],
    json: bool,
    budget: float | None = None,
    **options: object,
) -> NoReturn:
    """Solve one of the quantities on each graph of the file, and print the results."""
    problems = [
        overridden(problem, **load_tables(problem.graph, **tables), budget=budget)
        for problem in load_graph_problems(path, reading, name)
    ]
    if name == "max_coverage" and "budget" not in problems[0].arguments:
        raise InputError(f"{path} states no budget; give one, such as --budget 5")
    solve = getattr(graphopt, name)
    with announcing_compilation(), showing_bounds() as progress:
        if len(problems) == 1 and "progress" in inspect.signature(solve).parameters:
            options["progress"] = progress
        results = [solve(problem.graph, **problem.arguments, **options) for problem in problems]
    if json:
        print(*(to_json(as_document(result)) for result in results), sep="\n")
    elif len(results) > 1:
        print_table(comparison("graph", {str(i): r for i, r in enumerate(results, 1)}))
    else:
        print_result(results[0])
    refute(optimum_fault(problems[0], results[0]))  # A problem file has one graph.
    finish(results)


def _print_analysis(analysis: graphopt.Analysis) -> None:
    print_table(comparison("quantity", results_of(analysis)))
    seen = analysis.observability
    because = f", because of {node_list(seen.nodes)}" if seen.nodes else ""
    for paragraph in (f"Observability: {seen.kind}{because}", *analysis.advice):
        print("\n" + textwrap.fill(printable(paragraph), 80))
