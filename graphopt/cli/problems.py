"""The commands that take a graph with estimated rewards."""

from __future__ import annotations

import math
from typing import Annotated

from typer import Option

import graphopt

from ..analysis.saved import as_document, to_json
from ..analysis.verification import optimum_fault
from ..core.constraints import KEYWORDS
from ..core.display import figure
from ..core.errors import InputError
from ..core.results import DecResult
from ..core.vectors import by_label, vector
from ..formats import Problem
from .inputs import (
    TIME_LIMIT,
    Costs,
    Gamma,
    Json,
    ProblemPath,
    Reading,
    Rewards,
    TimeLimit,
    Tol,
    load_problem,
    load_tables,
)
from .limits import (
    AtLeast,
    AtMost,
    MinSeen,
    print_prices,
    print_sensitivity,
    sensitivity_document,
    with_limits,
)
from .output import finish, node_list, print_result, print_table, print_weights, refute
from .progress import announcing_compilation, showing_bounds


def dec(
    problem: ProblemPath,
    reading: Reading,
    rewards: Rewards = None,
    gamma: Gamma = None,
    at_least: AtLeast = None,
    at_most: AtMost = None,
    min_seen: MinSeen = None,
    tol: Tol = 1e-6,
    solvers: Annotated[
        str | None,
        Option(
            metavar="NAMES", help="Those to try, in order: newton, sparse, clarabel, ecos, scs."
        ),
    ] = None,
    sensitivity: Annotated[
        bool, Option("--sensitivity", help="Show which nodes and edges move the optimum most.")
    ] = False,
    compare_solvers: Annotated[
        bool,
        Option(
            "--compare-solvers", help="Set the published cvxpy model beside ours on each solver."
        ),
    ] = False,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Solve the convex program of SquareCB.G.

    It finds the distribution with the least decision-estimation coefficient.

    \b
    Examples: graphopt dec stability_cases/figure5.json
              graphopt dec shops.csv --rewards estimates.csv --gamma 100
              graphopt dec stability_cases/figure5.json --at-most 9=0.9 --sensitivity
    """
    loaded = load_problem(problem, reading, rewards, gamma)
    loaded = with_limits(loaded, at_least=at_least, at_most=at_most, min_seen=min_seen)
    if compare_solvers and (extra := sorted(loaded.arguments.keys() & KEYWORDS)):
        raise InputError(f"the published model has no {extra[0]}; leave out --compare-solvers")
    if compare_solvers and sensitivity:
        raise InputError("give one of --compare-solvers and --sensitivity")
    names = None if solvers is None else [name.strip() for name in solvers.split(",")]
    with announcing_compilation():
        with showing_bounds(after=1.0) as progress:
            result = graphopt.minimize_dec(
                loaded.graph,
                **loaded.arguments,
                tol=tol,
                solvers=names,
                time_limit=time_limit,
                check=False,
                progress=progress,
            )
        if compare_solvers:
            _compare(loaded, result, tol, time_limit, json)
        else:
            _show(loaded, result, tol, sensitivity, json)
    refute(optimum_fault(loaded, result))
    finish([result])


def _show(problem: Problem, result: DecResult, tol: float, sensitivity: bool, json: bool) -> None:
    slopes = None
    if sensitivity and result.value < math.inf:
        slopes = graphopt.sensitivity(result, problem.graph, **problem.arguments)
    if json:
        more = {} if slopes is None else {"sensitivity": sensitivity_document(slopes)}
        print(to_json(as_document(result) | more))
        return
    known = [] if problem.optimum is None else [("known optimum", figure(problem.optimum))]
    print_result(result, ("solver", result.solver), *known)
    print_prices(result, tol)
    if slopes is not None:
        print_sensitivity(slopes)


def _compare(problem: Problem, best: DecResult, tol: float, time_limit: float, json: bool) -> None:
    from ..dec.conic.published import compare

    gamma = problem.arguments["gamma"]
    rows = compare(problem.graph, problem.arguments["losses"], gamma, tol, time_limit)
    if json:
        print(to_json(as_document(best) | {"comparison": [row._asdict() for row in rows]}))
        return
    table: list[tuple[str, ...]] = [
        ("model", "solver", "status", "claimed", "true", "excess", "least probability")
    ]
    scale = max(best.upper_bound, 1.0 / gamma)
    for model, solver, status, claimed, true, least in rows:
        excess = (true - best.lower_bound) / scale
        cells = figure(claimed), figure(true), f"{excess:.1e}", f"{least:.1e}"
        table.append((model, solver, status, *(("-",) * 4 if math.isnan(claimed) else cells)))
    print_table(table)
    print(
        f"\nThe optimum lies between {figure(best.lower_bound)} and {figure(best.upper_bound)}.\n"
        "true: the objective of the returned distribution. excess: its share over the lower bound."
    )


def explore(
    problem: ProblemPath,
    reading: Reading,
    method: Annotated[
        str, Option(metavar="NAME", help="greedy, lp, weighted-lp or exact.")
    ] = "greedy",
    costs: Costs = None,
    repair: Annotated[bool, Option("--repair", help="Complete a drawn set greedily.")] = False,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the draw from the LP.")] = 0,
    rewards: Rewards = None,
    gamma: Gamma = None,
    time_limit: TimeLimit = TIME_LIMIT,
    json: Json = False,
) -> None:
    """Choose an exploration set, and weight it by inverse gaps.

    \b
    Examples: graphopt explore stability_cases/figure5.json --method lp --seed 1
              graphopt explore shops.csv --rewards estimates.csv --gamma 100
    """
    loaded = load_problem(problem, reading, rewards, gamma)
    if extra := sorted(loaded.arguments.keys() & KEYWORDS):
        raise InputError(f"an exploration set cannot keep to {extra[0]}; use graphopt dec")
    losses = vector(loaded.graph, loaded.arguments["losses"], "losses")
    gaps, labels, gamma = losses - losses.min(), loaded.graph.labels, loaded.arguments["gamma"]
    with announcing_compilation():
        chosen = graphopt.exploration_set(
            loaded.graph,
            by_label(loaded.graph, gaps),
            method=method,
            candidates=loaded.candidates,
            repair=repair,
            rng=seed,
            gamma=gamma if method == "weighted-lp" else None,
            time_limit=time_limit if method == "exact" else None,
            **load_tables(loaded.graph, costs=costs),
        )
        probabilities = graphopt.inverse_gap_weights(gaps, gamma, support=chosen.indices)
    found = as_document(chosen)
    if json:
        print(to_json(found | {"probabilities": probabilities, "labels": labels}))
    else:
        rows = [("set", node_list(chosen.nodes)), ("uncovered", node_list(chosen.uncovered))]
        if chosen.status is not None:
            rows += [("cost", figure(found["cost"])), ("lower bound", figure(found["lower_bound"]))]
            rows += [("status", chosen.status)]
        print_table(rows)
        print_weights("probability", labels, probabilities)
    finish([] if chosen.status is None else [chosen])
