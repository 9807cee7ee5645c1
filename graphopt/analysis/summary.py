"""Every graph quantity in one call, and what they mean for a learner."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import graphopt

from ..core.deadline import Deadline
from ..core.display import comparison, html_paragraphs, html_table, in_brief
from ..core.graph import FeedbackGraph, GraphLike, as_graph
from ..core.results import DominationResult, NodeSetResult, Result, Status
from . import advice
from .catalogue import QUANTITIES, solve

if TYPE_CHECKING:
    import pandas as pd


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

    def to_pandas(self) -> pd.DataFrame:
        """Return a row for each quantity, with its value, bounds and status."""
        import pandas as pd

        found, columns = results_of(self), ["value", "lower_bound", "upper_bound", "status"]
        rows = [[getattr(result, name) for name in columns] for result in found.values()]
        return pd.DataFrame(rows, pd.Index(list(found), name="quantity"), columns)

    def __repr__(self) -> str:
        parts = [f"{name}={in_brief(result)}" for name, result in results_of(self).items()]
        return f"Analysis({', '.join(parts)}, observability={self.observability.kind!r})"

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
        found[name] = solve(name, graph, {}, share)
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
        yield from advice.if_unobservable(seen)
    else:
        yield from advice.on_regret(graph, seen, found.independence_number, weak)
        yield from advice.on_policies(
            graph, seen, found.acyclic_number, found.fractional_domination
        )
