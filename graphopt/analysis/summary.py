"""Every graph quantity in one call, and what they mean for a learner."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

import graphopt

from ..core.deadline import Deadline
from ..core.display import comparison, html_paragraphs, html_table
from ..core.graph import FeedbackGraph, GraphLike, as_graph, diagonal
from ..core.results import DominationResult, NodeSetResult, Result, Status
from ..core.scalars import listing
from .catalogue import QUANTITIES


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of the function that each field is named for, and advice in plain sentences.

    The three domination fields are ``None`` if no action reveals some node.
    """

    independence_number: NodeSetResult
    fractional_domination: DominationResult | None
    domination_number: NodeSetResult | None
    weak_domination_number: NodeSetResult | None
    acyclic_number: NodeSetResult
    observability: graphopt.Observability
    advice: tuple[str, ...]

    def _repr_html_(self) -> str:
        table = html_table(comparison("quantity", results_of(self)))
        return table + html_paragraphs([f"Observability: {self.observability.kind}", *self.advice])


def results_of(analysis: Analysis) -> dict[str, Result]:
    return {name: part for name, part in vars(analysis).items() if isinstance(part, Result)}


def analyze(graph: GraphLike, *, time_limit: float | None = None) -> Analysis:
    """Compute the quantities that decide regret, and say which algorithms suit the graph.

    ``time_limit`` is for the whole call, apart from compiling. Each quantity gets an equal share
    of the time left when it starts, so a hard one cannot starve the others.

    Examples
    --------
    >>> from graphopt import families
    >>> analysis = analyze(families.star(20))
    >>> analysis.independence_number.value, analysis.fractional_domination.value
    (19, 1.0)
    >>> analysis.observability.kind
    'strong'
    """
    deadline, graph = Deadline(time_limit), as_graph(graph)
    seen = graphopt.observability(graph)
    found: dict[str, Any] = {field.name: None for field in fields(Analysis)}
    names = [name for name in QUANTITIES if name in found]
    names = [name for name in names if QUANTITIES[name].packing or seen.kind != "none"]
    if not graph.directed:
        names.remove("acyclic_number")
    for done, name in enumerate(names):
        share = deadline.remaining / (len(names) - done)
        found[name] = getattr(graphopt, name)(graph, time_limit=share)
    independent = replace(found["independence_number"], quantity="acyclic_number")
    found["acyclic_number"] = _at_least(found["acyclic_number"] or independent, independent)
    found["observability"] = seen
    numbers = Analysis(**found)
    return replace(numbers, advice=tuple(_advice(graph, numbers)))


def _at_least(acyclic: NodeSetResult, independent: NodeSetResult) -> NodeSetResult:
    """An independent set is acyclic, and at a time limit it may be the larger witness."""
    if acyclic.value >= independent.value:
        return acyclic
    status = Status.OPTIMAL if independent.value == acyclic.upper_bound else acyclic.status
    return replace(independent, upper_bound=acyclic.upper_bound, status=status)


def _advice(graph: FeedbackGraph, found: Analysis) -> Iterator[str]:
    seen, weak = found.observability, found.weak_domination_number
    if found.fractional_domination is None or weak is None:
        yield (
            f"No action reveals {listing(seen.nodes)}, so no algorithm can promise to learn on "
            "this graph. Remove each such action, or add an edge into it."
        )
    elif graph.binary and graph.self_loop_count == len(graph):
        yield from _advice_on_exploration_sets(
            graph, found.acyclic_number, found.fractional_domination
        )
    else:
        yield from _advice_without_exploration_sets(graph, seen, found.independence_number, weak)


def _advice_without_exploration_sets(
    graph: FeedbackGraph, seen: graphopt.Observability, alpha: NodeSetResult, weak: NodeSetResult
) -> Iterator[str]:
    yield "Use SquareCB.G, which runs on any graph whose nodes are all revealed."
    if seen.kind == "weak":
        yield (
            "The graph is weakly observable, so worst-case regret grows as T^(2/3), and with the "
            f"weak domination number ({_span(weak)}). Set the exponent of SquareCB.G to 2/3."
        )
    else:
        yield (
            "The graph is strongly observable, so worst-case regret grows as sqrt(T), and with the "
            f"independence number ({_span(alpha)}). Keep the exponent of SquareCB.G at 1/2."
        )
    if not graph.binary:
        yield (
            "The whole numbers count every edge as certain. Where edges are unlikely, learning is "
            "slower than they suggest; only the fractional domination number weighs them."
        )
    yield "AdaCB.G cannot run here: it needs a 0/1 graph in which every action reveals itself."
    if np.all(diagonal(graph) == 1.0):
        yield "FALCON can run, but it ignores the side observations."
    else:
        yield "FALCON does not suit: it learns from the played action, which may go unseen here."


def _advice_on_exploration_sets(
    graph: FeedbackGraph, acyclic: NodeSetResult, fractional: DominationResult
) -> Iterator[str]:
    if graph.edge_count == 0:
        yield (
            "No action reveals another, so this is a plain bandit. FALCON loses nothing by "
            "ignoring the graph, and AdaCB.G can gain on it only by eliminating actions."
        )
        return
    greedy, drawn = acyclic.upper_bound, min(fractional.upper_bound + 1, len(graph))
    yield (
        f"Of the {len(graph):,} actions, AdaCB.G explores at most {greedy:,} a round with option 1 "
        f"and at most {_figure(drawn)} on average with option 2. FALCON explores them all."
    )
    if 2 * drawn <= acyclic.lower_bound:
        yield (
            "Start with AdaCB.G on the weighted LP, as a few actions reveal many. Option 2 suits "
            "too if those actions pay well: it ignores gaps, so a small set is no promise of low "
            "regret."
        )
    else:
        yield (
            "Start with AdaCB.G option 1, whose set favours small gaps and always covers the "
            "candidates. The sets of option 2 and the weighted LP cover only on average."
        )
    if graph.directed:
        yield (
            "The graph is directed, so option 1's set is bounded by the acyclic number, and can be "
            "larger than the independence number."
        )
    yield "SquareCB.G suits too, at the price of a convex program every round."


def _span(result: NodeSetResult) -> str:
    if result.status is Status.OPTIMAL:
        return f"{result.value:,}"
    return f"{result.lower_bound:,} to {result.upper_bound:,}"


def _figure(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")
