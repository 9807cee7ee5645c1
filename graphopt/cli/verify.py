"""The commands that judge an answer: a saved result, or anyone's point."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import graphopt

from ..analysis.catalogue import QUANTITIES, quantity_of
from ..analysis.saved import as_document, to_json
from ..analysis.verification import Verification, optimum_fault
from ..core.constraints import UNLIMITED
from ..core.display import figure
from ..core.errors import warn
from ..core.graph import FeedbackGraph
from ..core.scalars import choice
from ..core.vectors import by_label, vector
from ..formats import Problem
from .inputs import (
    TIME_LIMIT,
    Costs,
    Gamma,
    Json,
    Reading,
    Rewards,
    Targets,
    TimeLimit,
    Values,
    Weights,
    is_problem_file,
    load_graph_problems,
    load_problem,
    load_table,
    load_tables,
    overridden,
)
from .limits import AtLeast, AtMost, MinSeen, with_limits
from .output import REFUTED, print_table, refute
from .progress import announcing_compilation

_TABLES = ("weights", "costs", "targets", "values", "regrets", "gains")

ProblemOrGraph = Annotated[Path, Argument(metavar="PROBLEM", help="The problem or graph file.")]
RatioTable = Annotated[
    Path | None, Option(metavar="CSV", help="Those of an information ratio, by node name.")
]


@dataclass(frozen=True)
class Stated:
    """The options that state a problem, beside its file."""

    rewards: Rewards = None
    gamma: Gamma = None
    at_least: AtLeast = None
    at_most: AtMost = None
    min_seen: MinSeen = None
    weights: Weights = None
    costs: Costs = None
    targets: Targets = None
    budget: Annotated[float | None, Option(metavar="NUMBER", help="That of a coverage.")] = None
    values: Values = None
    regrets: RatioTable = None
    gains: RatioTable = None

    def problem(self, path: Path, reading: Reading, quantity: str) -> Problem:
        """Read a problem of this quantity. Options that change it void its stated optimum."""
        found = _problem(path, reading, quantity, self.rewards, self.gamma)
        found = with_limits(found, **{name: getattr(self, name) for name in UNLIMITED})
        given = load_tables(found.graph, **{name: getattr(self, name) for name in _TABLES})
        return overridden(found, **given, budget=self.budget)


def verify(
    problem: ProblemOrGraph,
    result: Annotated[Path, Argument(metavar="RESULT", help="What --json printed for it.")],
    stated: Stated,
    reading: Reading,
    tol: Annotated[
        float | None,
        Option(metavar="NUMBER", help="The gap that counts as optimal. By default the solver's."),
    ] = None,
    json: Json = False,
) -> None:
    """Recheck a saved result against its problem.

    Give the options that the problem was solved with. The exit status is 1 if a claim is false.

    \b
    Example: graphopt dec stability_cases/figure5.json --json > answer.json
             graphopt verify stability_cases/figure5.json answer.json
    """
    saved = graphopt.load_result(result)
    loaded = stated.problem(problem, reading, quantity_of(saved))
    with announcing_compilation():
        check = graphopt.verify(saved, loaded.graph, tol=tol, **loaded.arguments)
    if check and (fault := optimum_fault(loaded, saved)):
        check = replace(check, faults=(fault,), proved=False)
    if json:
        print(to_json({"valid": check.valid, **asdict(check)}))
    else:
        print_table(_verdict(check, saved.status))
    raise Exit(0 if check else REFUTED)


def assess(
    quantity: Annotated[str, Argument(metavar="QUANTITY", help=f"One of {', '.join(QUANTITIES)}.")],
    problem: ProblemOrGraph,
    point: Annotated[
        Path,
        Argument(metavar="POINT", help="A CSV of values by node or of nodes, or a saved result."),
    ],
    stated: Stated,
    reading: Reading,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Say what anyone's answer is worth, and how far it is from the optimum.

    The exit status is 1 if the answer is not feasible.

    \b
    Examples: graphopt assess dec stability_cases/figure5.json probabilities.csv
              graphopt assess independence_number karate.graph nodes.txt
    """
    loaded = stated.problem(problem, reading, choice(quantity, "quantity", QUANTITIES))
    given = _point(point, loaded.graph, quantity)
    with announcing_compilation():
        found = graphopt.assess(
            quantity, given, loaded.graph, time_limit=time_limit, **loaded.arguments
        )
    if json:
        print(to_json(vars(found) | {"best": as_document(found.best)}))
    else:
        optimum = f"{figure(found.optimum)} ({found.best.status})"
        rows = [("feasible", "yes" if found.feasible else "NO")]
        rows += [("violation", violation) for violation in found.violations]
        rows += [("value", figure(found.value)), ("optimum", optimum), ("gap", figure(found.gap))]
        print_table(rows)
    refute(optimum_fault(loaded, found.best))
    raise Exit(0 if found.feasible else REFUTED)


def _point(path: Path, graph: FeedbackGraph, quantity: str) -> object:
    result = QUANTITIES[quantity].result
    if is_problem_file(path) or result == "ThetaResult":
        return graphopt.load_result(path)
    if result in ("NodeSetResult", "ExplorationSet"):
        return load_table(graph, "target", path)
    return load_table(graph, "probability", path)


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
        return load_graph_problems(path, reading, name, only_one=True)[0]
    loaded = load_problem(path, reading, rewards, gamma)
    if "gaps" not in quantity.arguments:
        return loaded
    losses = vector(loaded.graph, loaded.arguments["losses"], "losses")
    gaps = by_label(loaded.graph, losses - losses.min())
    # `explore` leaves gamma out of an exact price.
    return Problem(loaded.graph, {"gaps": gaps, "candidates": loaded.candidates})
