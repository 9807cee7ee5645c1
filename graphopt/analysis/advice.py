"""Which policies suit a graph, in plain sentences. They follow docs/results/findings.md."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..core.graph import FeedbackGraph
from ..core.results import DominationResult, NodeSetResult, Status
from ..core.scalars import listing

if TYPE_CHECKING:
    from ..domination.observability import Observability

MAX_POLICY_ACTIONS = 50_000  # graphbandit's limit, which this package cannot import.
_MANY_ACTIONS = 2_000  # Past this, it is slow to solve closely or compare all pairs each round.


def if_unobservable(seen: Observability) -> Iterator[str]:
    yield (
        f"No action reveals {listing(seen.nodes)}, so no algorithm can promise to learn on "
        "this graph. Remove each such action, or add an edge into it."
    )


def on_regret(
    graph: FeedbackGraph, seen: Observability, alpha: NodeSetResult, weak: NodeSetResult
) -> Iterator[str]:
    if seen.kind == "weak":
        yield (
            "The graph is weakly observable, so worst-case regret grows as T^(2/3), and with the "
            f"weak domination number ({_span(weak)})."
        )
    elif graph.edge_count == 0:
        yield "No action reveals another, so this is a plain bandit."
    else:
        yield (
            "The graph is strongly observable, so worst-case regret grows as sqrt(T), and with the "
            f"independence number ({_span(alpha)})."
        )
    if not graph.binary:
        yield (
            "The whole numbers count every edge as certain. Where edges are unlikely, learning is "
            "slower than they suggest; only the fractional domination number weighs them."
        )


def on_policies(
    graph: FeedbackGraph, seen: Observability, acyclic: NodeSetResult, fractional: DominationResult
) -> Iterator[str]:
    explorable = graph.binary and graph.self_loop_count == len(graph)
    if len(graph) > MAX_POLICY_ACTIONS:
        yield _beyond_the_policies(len(graph), explorable)
        return
    exponent, adversarial = ("2/3", "Exp3.G") if seen.kind == "weak" else ("1/2", "FTRL")
    yield "Start with IDS, which needs no tuning, if you have a finite class or a linear model."
    yield (
        "With any other regressor, or a model of your own, use SquareCB.G: set its exponent to "
        f"{exponent} and tune its scale. It solves a convex program every round"
        + ("." if len(graph) <= _MANY_ACTIONS else ", so at this size raise its tol to 0.01.")
    )
    if explorable:
        yield from _on_exploration_sets(graph, acyclic, fractional)
    else:
        yield "AdaCB.G cannot run here: it needs a 0/1 graph in which every action reveals itself."
    yield f"If an adversary may set the rewards, use {adversarial}."


def _beyond_the_policies(size: int, explorable: bool) -> str:
    from ..dec.problem import MAX_ACTIONS

    solvers = ["minimize_information_ratio"]
    solvers += ["minimize_dec"] * (size <= MAX_ACTIONS) + ["exploration_set"] * explorable
    return (
        f"The policies are for at most {MAX_POLICY_ACTIONS:,} actions, but there are {size:,}. "
        "Give them a subgraph, or choose each round's actions from your own estimates with "
        f"{' or '.join(solvers)}."
    )


def _on_exploration_sets(
    graph: FeedbackGraph, acyclic: NodeSetResult, fractional: DominationResult
) -> Iterator[str]:
    yield (
        "If the model can be refitted only now and then, use AdaCB.G with the practical preset, "
        + (
            "and option 2 or the weighted LP."
            if len(graph) <= _MANY_ACTIONS
            else "and option 2. At this size a ridge oracle needs elimination turned off."
        )
    )
    if graph.edge_count == 0:
        yield "Here AdaCB.G gains on FALCON only by eliminating actions."
        return
    greedy, drawn = acyclic.upper_bound, min(fractional.upper_bound + 1, len(graph))
    average = f"{drawn:,.2f}".rstrip("0").rstrip(".")
    yield (
        f"Of the {len(graph):,} actions, AdaCB.G explores at most {average} on average with option "
        f"2, and at most {greedy:,} a round with option 1. Option 2 ignores gaps, so a small set "
        "is no promise of low regret."
    )
    if graph.directed:
        yield (
            "The graph is directed, so option 1's set is bounded by the acyclic number, and can be "
            "larger than the independence number."
        )


def _span(result: NodeSetResult) -> str:
    if result.status is Status.OPTIMAL:
        return f"{result.value:,}"
    return f"{result.lower_bound:,} to {result.upper_bound:,}"
