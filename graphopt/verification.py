"""Holding a result's claims against what its points prove, without solving.

Every comparison here is one that NaN fails, and its slack is a share of the proved number that it
guards, so no claim can buy slack for itself or for another.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np

from .arguments import VectorLike, number, positions
from .catalogue import quantity_of
from .certificates import SLACK, Proof, Refuted
from .errors import InputError
from .graph import FeedbackGraph, GraphLike, as_graph
from .results import DecResult, NodeSetResult, Result, Status


@dataclass(frozen=True)
class Verification:
    """What a result's own points prove about a problem. It is true if it has no faults.

    Attributes
    ----------
    lower_bound, upper_bound
        Recomputed from the problem. Of an integer problem's bounds only the witness's can be; the
        other is trivial here, and ``note`` says so.
    faults
        Each claim of the result that its points do not support.
    """

    lower_bound: float
    upper_bound: float
    faults: tuple[str, ...]
    note: str

    @property
    def valid(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.valid


def verify(
    result: Result,
    graph: GraphLike,
    *,
    losses: VectorLike | None = None,
    rewards: VectorLike | None = None,
    gamma: float | None = None,
    tol: float = 1e-6,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
) -> Verification:
    """Recompute a result's bounds from its points, in a few passes over the edges.

    Give the graph and the other arguments that defined the problem: ``losses`` or ``rewards``,
    ``gamma`` and ``tol`` for the convex program, and ``costs`` and ``targets`` for the LP. Vectors
    are matched by label, but a witness's positions must fit too. A false claim is a fault in the
    answer, not an exception.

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
    quantity = quantity_of(result)
    given = {
        "losses": losses,
        "rewards": rewards,
        "gamma": gamma,
        "costs": costs,
        "targets": targets,
    }
    problem = {name: value for name, value in given.items() if value is not None}
    for name in problem.keys() - quantity.arguments:
        raise InputError(f"{name} is no part of this result's problem; drop it")
    graph = as_graph(graph, add_self_loops=False if quantity.packing else None)
    tol = number(tol, "tol") if isinstance(result, DecResult) else 1e-6
    try:
        _check_types(result)
        with np.errstate(all="ignore"):
            proof = quantity.prove(result, graph, **problem)
    except Refuted as refutation:
        return Verification(0.0, math.inf, (str(refutation),), "No bound could be recomputed.")
    if isinstance(result, NodeSetResult):
        return _hold_set(result, graph, proof, quantity.packing)
    note = "Both bounds were recomputed from the problem and the result's points."
    return Verification(proof.lower, proof.upper, tuple(_faults(result, proof, tol)), note)


def _check_types(result: Result) -> None:
    for name in ("value", "lower_bound", "upper_bound"):
        claim, real = getattr(result, name), isinstance(getattr(result, name), Real)
        if not real or sys.float_info.max < abs(claim) < math.inf:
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
    gap, scale = max(upper, proof.upper) - min(lower, proof.lower), max(proof.upper, proof.unit)
    if result.status == Status.OPTIMAL and not gap <= tol * (1.0 + 1e-6) * scale < math.inf:
        share = gap / scale if 0.0 < scale < math.inf else math.inf
        yield f"status is optimal, but the relative gap is {share:.2g}, over tol={tol:g}"


def _hold_set(
    result: NodeSetResult, graph: FeedbackGraph, proof: Proof, most: bool
) -> Verification:
    proved, searched = ("lower", "upper") if most else ("upper", "lower")
    faults = [
        f"{name} is {getattr(result, name)}, but the witness has {proof.value} nodes"
        for name in ("value", f"{proved}_bound")
        if getattr(result, name) != proof.value
    ]
    if result.upper_bound > len(graph):
        faults.append(f"upper_bound is {result.upper_bound}, but the graph has {len(graph)} nodes")
    elif not result.lower_bound <= result.upper_bound:
        faults.append(f"lower_bound {result.lower_bound} is over upper_bound {result.upper_bound}")
    elif result.status == Status.OPTIMAL and result.lower_bound != result.upper_bound:
        faults.append("status is optimal, but the bounds differ")
    if not np.array_equal(np.sort(positions(graph, result.nodes, "nodes")), result.indices):
        faults.append(
            "indices are not the positions of nodes; was the graph read in another order?"
        )
    note = (
        f"The witness proves the {proved} bound. The {searched} bound, "
        f"{getattr(result, f'{searched}_bound')}, rests on the search and was not rechecked."
    )
    return Verification(proof.lower, proof.upper, tuple(faults), note)
