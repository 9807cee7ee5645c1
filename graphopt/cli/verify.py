"""The command that rechecks a saved result."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import graphopt

from ..analysis.catalogue import quantity_of
from ..core.display import figure
from ..formats.saved import to_json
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
    quantity = quantity_of(saved)
    given: dict[str, Any] = {}
    if "gamma" in quantity.arguments:
        loaded = load_problem(problem, reading, rewards, gamma)
        graph, given = loaded.graph, {"losses": loaded.losses, "gamma": loaded.gamma}
    else:
        (graph,) = load_graphs(problem, reading.suiting(quantity), only_one=True)
    tables = load_tables(
        graph, weights=weights, costs=costs, targets=targets, regrets=regrets, gains=gains
    )
    check = graphopt.verify(saved, graph, tol=tol, **given | tables)
    if json:
        print(to_json({"valid": check.valid, **asdict(check)}))
    else:
        verdict = f"valid, with status {saved.status}" if check else "NOT valid"
        bounds = f"{figure(check.lower_bound)} to {figure(check.upper_bound)}"
        faults = [("fault", fault) for fault in check.faults]
        print_table([("result", verdict), ("proved", bounds), *faults, ("note", check.note)])
    raise Exit(0 if check else REFUTED)
