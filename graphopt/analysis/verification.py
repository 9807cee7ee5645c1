"""Holding a result's claims against what its points prove.

Every comparison here is one that NaN fails. The most slack that it gives is set by the proved
number that it guards, so no claim can buy more for itself or for another.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.constraints import ConstraintsLike, Limit
from ..core.display import Displayed
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph
from ..core.results import NodeSetResult, Result, Status
from ..core.scalars import listing, positive
from ..core.vectors import VectorLike, positions
from .catalogue import QUANTITIES, Quantity, quantity_of, require_arguments, solve
from .certificates import SLACK, Proof, Refuted

if TYPE_CHECKING:
    from ..exploration.sets import ExplorationSet
    from ..formats import Problem

_SEARCH_SECONDS = 1.0
_STATED_DIGITS = 1e-6  # A stated optimum has been rounded, to seven digits or more.


@dataclass(frozen=True)
class Verification(Displayed):
    """What a result's own points prove about a problem. It is true if it has no faults.

    Attributes
    ----------
    lower_bound, upper_bound
        Recomputed from the problem. Where a result's bound rests on a search, this one is trivial.
    faults
        Each claim of the result that its points do not support.
    note
        What was not rechecked, and what was.
    proved
        Whether both of the result's bounds were rechecked, and hold. A valid result that is not
        proved may still be wrong.
    """

    lower_bound: float
    upper_bound: float
    faults: tuple[str, ...]
    note: str
    proved: bool = False

    @property
    def valid(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.valid


def verify(
    result: Result | ExplorationSet,
    graph: GraphLike,
    *,
    losses: VectorLike | None = None,
    rewards: VectorLike | None = None,
    gamma: float | None = None,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
    tol: float | None = None,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
    budget: float | None = None,
    values: VectorLike | None = None,
    weights: VectorLike | None = None,
    regrets: VectorLike | None = None,
    gains: VectorLike | None = None,
    gaps: VectorLike | None = None,
    candidates: Iterable[Hashable] | None = None,
) -> Verification:
    """Recompute a result's bounds from its points, with none of the solvers' code.

    Give the graph, and those of the keywords that the solver was given. ``tol`` counts only where
    the solver takes it, and has the solver's default. Vectors are matched by label, but a
    witness's positions must fit too. A false claim is a fault in the answer, not an exception.

    This costs a few passes over the edges, or for theta the eigenvalues of two K x K matrices.
    A bound that rests on a search cannot be recomputed. The solver then gets a second to find a
    set that disproves it, and that set is rechecked like any other.

    Examples
    --------
    >>> from graphopt import families, minimize_dec
    >>> star = families.star(3)
    >>> result = minimize_dec(star, losses=[1.0, 0.0, 0.5], gamma=10)
    >>> verify(result, star, losses=[1.0, 0.0, 0.5], gamma=10).valid
    True
    >>> verify(result, star, losses=[0.0, 0.0, 0.5], gamma=10).valid
    False
    """
    quantity = QUANTITIES[quantity_of(result)]
    given: dict[str, object] = {"losses": losses, "rewards": rewards, "gamma": gamma}
    given |= {"at_least": at_least, "at_most": at_most}
    given |= {"min_seen": min_seen, "constraints": constraints}
    given |= {"costs": costs, "targets": targets, "weights": weights}
    given |= {"budget": budget, "values": values}
    given |= {"regrets": regrets, "gains": gains, "gaps": gaps, "candidates": candidates}
    problem = {name: value for name, value in given.items() if value is not None}
    if unused := [name for name in problem if name not in quantity.arguments]:
        raise InputError(f"{unused[0]} is no part of this result's problem; drop it")
    require_arguments(quantity_of(result), problem)
    loops = False if quantity.packing else None
    graph = as_graph(graph, add_self_loops=loops, probabilities=quantity.uses_probabilities)
    tol = positive(tol, "tol") if tol is not None and "tol" in quantity.arguments else quantity.tol
    try:
        with np.errstate(all="ignore"):
            proof = quantity.prove(result, graph, **problem)
        claims = result if isinstance(result, Result) else _as_cover(result, proof)
        _check_types(claims)
    except Refuted as refutation:
        return Verification(0.0, math.inf, (str(refutation),), "No bound could be recomputed.")
    if isinstance(claims, NodeSetResult):
        check = _hold_set(claims, graph, proof, quantity)
        if result.status is None:
            return replace(check, note="The set was rechecked. It claims no bound.", proved=False)
        if check.valid and not check.proved:
            return replace(check, faults=tuple(_better_witness(claims, graph, quantity, problem)))
        return check
    faults = tuple(_faults(claims, proof, tol))
    note = "Both bounds were recomputed from the problem and the result's points."
    return Verification(proof.lower, proof.upper, faults, note, proved=not faults)


def optimum_fault(problem: Problem, result: Result) -> str | None:
    """Return the fault, if a problem's stated optimum lies outside a result's bounds."""
    if (stated := problem.optimum) is None:
        return None
    unit = 1 / problem.arguments["gamma"] if problem.quantity == "dec" else 0.0
    slack = _STATED_DIGITS * max(abs(stated), unit)
    if result.lower_bound - slack <= stated <= result.upper_bound + slack:
        return None
    bounds = f"{result.lower_bound:.9g} to {result.upper_bound:.9g}"
    return f"the problem file states an optimum of {stated:.9g}, outside the bounds {bounds}"


def _check_types(result: Result) -> None:
    for name in ("value", "lower_bound", "upper_bound"):
        claim: Any = getattr(result, name)
        is_real, is_whole = isinstance(claim, Real), isinstance(claim, int)
        if not is_real or (is_whole and abs(claim) > sys.float_info.max):
            raise Refuted(f"{name} is {claim!r:.60}, which is no float")
    if result.status not in list(Status):
        raise Refuted(f"status is {result.status!r:.60}, which is none of {', '.join(Status)}")


def _faults(result: Result, proof: Proof, tol: float) -> Iterator[str]:
    value, lower, upper = float(result.value), float(result.lower_bound), float(result.upper_bound)
    if not lower <= proof.lower * (1.0 + SLACK):
        yield f"lower_bound is {lower}, but the dual point proves {proof.lower}"
    if not upper >= proof.upper * (1.0 - SLACK):
        yield f"upper_bound is {upper}, but the point proves {proof.upper}"
    # Rounding excuses a value only as far as the result's own bounds admit to it.
    noise = min(proof.noise, max(upper - lower, 0.0)) if proof.noise < math.inf else 0.0
    slack = SLACK * proof.value + noise
    if not (value == proof.value or abs(value - proof.value) <= slack < math.inf):
        yield f"value is {value}, but the point's objective is {proof.value}"
    lower, upper = min(lower, proof.lower), max(upper, proof.upper)
    scale = max(proof.upper, proof.unit)
    if result.status == Status.OPTIMAL and not _meet(lower, upper, tol * scale):
        gap = (upper - lower) / scale if 0.0 < scale < math.inf else math.inf
        yield f"status is optimal, but the relative gap is {gap:.2g}, over tol={tol:g}"


def _meet(lower: float, upper: float, allowed: float) -> bool:
    return lower == upper or upper - lower <= allowed * (1.0 + 1e-6) < math.inf


def _hold_set(
    result: NodeSetResult, graph: FeedbackGraph, proof: Proof, quantity: Quantity
) -> Verification:
    witnessed, searched = ("lower", "upper") if quantity.maximises else ("upper", "lower")
    faults = list(_set_faults(result, proof, f"{witnessed}_bound", quantity.tol))
    if not np.array_equal(np.sort(positions(graph, result.nodes, "nodes")), result.indices):
        faults.append(
            "indices are not the positions of nodes; was the graph read in another order?"
        )
    claim = getattr(result, f"{searched}_bound")
    rechecked = not _beats(getattr(proof, searched), claim, quantity)
    if result.proof is not None and not rechecked:
        faults.append(f"{searched}_bound is {claim}, but the proof shows only {proof.upper}")
    note = f"The {searched} bound, {claim}, was not rechecked: it rests on the search."
    if rechecked:
        note = f"The {searched} bound was rechecked."
    note += f" The witness proves the {witnessed} bound."
    return Verification(proof.lower, proof.upper, tuple(faults), note, rechecked and not faults)


def _better_witness(
    result: NodeSetResult, graph: FeedbackGraph, quantity: Quantity, problem: dict[str, Any]
) -> Iterator[str]:
    """Search briefly for a set beyond the bound that was not rechecked."""
    name = "upper_bound" if quantity.maximises else "lower_bound"
    rival = solve(result.quantity, graph, problem, time_limit=_SEARCH_SECONDS)
    value, claim = quantity.prove(rival, graph, **problem).value, getattr(result, name)
    if _beats(value, claim, quantity):
        yield f"{name} is {claim}, but another set gives {value}: {listing(rival.nodes, 10)}"


def _beats(value: float, bound: float, quantity: Quantity) -> bool:
    """Whether a set of this value would disprove the bound."""
    slack = 0.0 if isinstance(value, int) else SLACK * value
    return bool(value - slack > bound if quantity.maximises else value + slack < bound)


def _as_cover(found: ExplorationSet, proof: Proof) -> NodeSetResult:
    """Take a set as the answer to a covering problem. Only an exact one claims a price."""
    claims: Any = found.cost, found.lower_bound, found.status
    if all(claim is None for claim in claims):
        claims = proof.value, 0.0, Status.INACCURATE
    cost, lower, status = claims
    return NodeSetResult(cost, lower, cost, status, "exploration_set", found.nodes, found.indices)


def _set_faults(result: NodeSetResult, proof: Proof, proved: str, tol: float) -> Iterator[str]:
    lower, upper, rival = result.lower_bound, result.upper_bound, proof.rival
    counted = isinstance(proof.value, int)
    slack, tol, amount = (0.0, 0.0, "{} nodes") if counted else (SLACK, tol, "a total of {}")
    forgot = counted and isinstance(result.value, float)
    hint = "; were there weights or costs?" if forgot else ""
    for name in ("value", proved):
        claim = getattr(result, name)
        if not abs(float(claim) - proof.value) <= slack * proof.value < math.inf:
            yield f"{name} is {claim}, but the witness has {amount.format(proof.value)}{hint}"
    if proved == "lower_bound" and upper > proof.upper * (1.0 + slack):
        yield f"upper_bound is {upper}, but no set has over {amount.format(proof.upper)}"
    elif not lower <= upper:
        yield f"lower_bound {lower} is over upper_bound {upper}"
    elif result.status == Status.OPTIMAL and not _meet(lower, upper, tol * upper):
        yield "status is optimal, but the bounds differ"
    if rival > proof.value and upper < rival * (1.0 - slack):
        yield f"upper_bound is {upper}, but one more node fits, which gives {rival}"
    if rival < proof.value and lower > rival * (1.0 + slack):
        yield f"lower_bound is {lower}, but one member is needless, which leaves {rival}"
