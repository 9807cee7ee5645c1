"""The command that rechecks a saved result."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import graphopt

from ..analysis.catalogue import QUANTITIES, quantity_of
from ..analysis.saved import to_json
from ..analysis.verification import Verification, optimum_fault
from ..core.display import figure
from ..core.errors import warn
from ..core.vectors import by_label, vector
from ..formats import Problem
from .inputs import (
    Costs,
    Gamma,
    Json,
    Reading,
    Rewards,
    Targets,
    Values,
    Weights,
    is_problem_file,
    load_graphs,
    load_problem,
    load_tables,
)
from .limits import AtLeast, AtMost, MinSeen, with_limits
from .output import print_table
from .progress import announcing_compilation

REFUTED = 1

RatioTable = Annotated[
    Path | None, Option(metavar="CSV", help="Those of a saved information ratio, by node name.")
]


def verify(
    problem: Annotated[Path, Argument(metavar="PROBLEM", help="The problem or graph file.")],
    result: Annotated[Path, Argument(metavar="RESULT", help="What --json printed for it.")],
    reading: Reading,
    rewards: Rewards = None,
    gamma: Gamma = None,
    at_least: AtLeast = None,
    at_most: AtMost = None,
    min_seen: MinSeen = None,
    tol: Annotated[
        float | None,
        Option(metavar="NUMBER", help="The gap that counts as optimal. By default the solver's."),
    ] = None,
    weights: Weights = None,
    costs: Costs = None,
    targets: Targets = None,
    budget: Annotated[
        float | None, Option(metavar="NUMBER", help="That of a saved coverage.")
    ] = None,
    values: Values = None,
    regrets: RatioTable = None,
    gains: RatioTable = None,
    json: Json = False,
) -> None:
    """Recheck a saved result against its problem.

    Give the options that the problem was solved with. The exit status is 1 if a claim is false.

    \b
    Example: graphopt dec stability_cases/figure5.json --json > answer.json
             graphopt verify stability_cases/figure5.json answer.json
    """
    saved = graphopt.load_result(result)
    stated = _problem(problem, reading, quantity_of(saved), rewards, gamma)
    stated = with_limits(stated, at_least=at_least, at_most=at_most, min_seen=min_seen)
    tables = load_tables(stated.graph, weights=weights, costs=costs, targets=targets, values=values)
    tables |= load_tables(stated.graph, regrets=regrets, gains=gains)
    if budget is not None:
        tables["budget"] = budget
    with announcing_compilation():
        check = graphopt.verify(saved, stated.graph, tol=tol, **stated.arguments | tables)
    if check and not tables and (fault := optimum_fault(stated, saved)):
        check = replace(check, faults=(fault,), proved=False)
    if json:
        print(to_json({"valid": check.valid, **asdict(check)}))
    else:
        print_table(_verdict(check, saved.status))
    raise Exit(0 if check else REFUTED)


def _verdict(check: Verification, status: str | None) -> list[tuple[str, str]]:
    bounds = ("rechecked", f"{figure(check.lower_bound)} to {figure(check.upper_bound)}")
    if check.proved:
        return [("result", f"valid, with status {status}"), bounds, ("note", check.note)]
    if check.valid:
        return [("not proved", check.note), ("result", "no fault found"), bounds]
    faults = [("fault", fault) for fault in check.faults]
    return [("result", "NOT valid"), *faults, bounds, ("note", check.note)]


def _problem(
    path: Path, reading: Reading, name: str, rewards: Path | None, gamma: float | None
) -> Problem:
    """Read the graph, and those of the solver's keywords that come with it."""
    quantity = QUANTITIES[name]
    if "gamma" not in quantity.arguments:
        if rewards is not None or gamma is not None:
            warn("--rewards and --gamma are no part of this problem, and are unused")
        if not is_problem_file(path):
            return Problem(load_graphs(path, reading.suiting(quantity), only_one=True)[0])
        stated = graphopt.read_problem(path, **reading.keywords)
        graph = stated.graph.complement() if reading.complement else stated.graph
        if stated.quantity != name or reading.complement:
            arguments = stated.arguments if stated.quantity == name else {}
            return Problem(graph, arguments)
        return stated
    loaded = load_problem(path, reading, rewards, gamma)
    if "gaps" not in quantity.arguments:
        return loaded
    losses = vector(loaded.graph, loaded.arguments["losses"], "losses")
    gaps = by_label(loaded.graph, losses - losses.min())
    # `explore` leaves gamma out of an exact price.
    return Problem(loaded.graph, {"gaps": gaps, "candidates": loaded.candidates})
