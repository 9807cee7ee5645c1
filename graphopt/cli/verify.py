"""The command that rechecks a saved result."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import graphopt

from ..analysis.catalogue import QUANTITIES, Quantity, quantity_of
from ..analysis.saved import to_json
from ..core.display import figure
from ..core.errors import warn
from ..core.graph import FeedbackGraph
from ..core.vectors import by_label, vector
from .inputs import (
    Costs,
    Gamma,
    Json,
    Reading,
    Rewards,
    Targets,
    Weights,
    load_graphs,
    load_problem,
    load_tables,
)
from .output import print_table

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
    tol: Annotated[
        float | None,
        Option(metavar="NUMBER", help="The gap that counts as optimal. By default the solver's."),
    ] = None,
    weights: Weights = None,
    costs: Costs = None,
    targets: Targets = None,
    regrets: RatioTable = None,
    gains: RatioTable = None,
    json: Json = False,
) -> None:
    """Recheck a saved result against its problem, without solving.

    Give the options that the problem was solved with. The exit status is 1 if a claim is false.

    \b
    Example: graphopt dec stability_cases/figure5.json --json > answer.json
             graphopt verify stability_cases/figure5.json answer.json
    """
    saved = graphopt.load_result(result)
    quantity = QUANTITIES[quantity_of(saved)]
    graph, given = _problem(problem, reading, quantity, rewards, gamma)
    tables = load_tables(
        graph, weights=weights, costs=costs, targets=targets, regrets=regrets, gains=gains
    )
    check = graphopt.verify(saved, graph, tol=tol, **given | tables)
    if json:
        print(to_json({"valid": check.valid, **asdict(check)}))
    else:
        status = f", with status {saved.status}" if saved.status else ""
        verdict = f"valid{status}" if check else "NOT valid"
        bounds = f"{figure(check.lower_bound)} to {figure(check.upper_bound)}"
        faults = [("fault", fault) for fault in check.faults]
        print_table([("result", verdict), ("proved", bounds), *faults, ("note", check.note)])
    raise Exit(0 if check else REFUTED)


def _problem(
    path: Path, reading: Reading, quantity: Quantity, rewards: Path | None, gamma: float | None
) -> tuple[FeedbackGraph, dict[str, Any]]:
    """Read the graph, and those of `verify`'s keywords that come with it."""
    if "gamma" not in quantity.arguments:
        if rewards is not None or gamma is not None:
            warn("--rewards and --gamma are no part of this result's problem, and are unused")
        return load_graphs(path, reading.suiting(quantity), only_one=True)[0], {}
    loaded = load_problem(path, reading, rewards, gamma)
    if "gaps" not in quantity.arguments:
        return loaded.graph, loaded.arguments
    losses = vector(loaded.graph, loaded.arguments["losses"], "losses")
    gaps = by_label(loaded.graph, losses - losses.min())
    # `explore` leaves gamma out of an exact price.
    return loaded.graph, {"gaps": gaps, "candidates": loaded.candidates}
