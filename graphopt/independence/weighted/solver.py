"""A heaviest independent set: reductions, annealing for a first set, and HiGHS on what remains."""

import math

import numpy as np

from ... import highs
from ...compiled.bits import Nodes
from ...compiled.jit import bare_kernel
from ...core.arrays import Mask, Vector
from ...core.deadline import Deadline
from ...core.scalars import Progress
from ..cliques import clique_rows, clique_shares
from ..conflicts import Graph, components, members, subgraph
from ..search.local_search import greedy_set
from ..search.relaxation import cover_weight
from .reductions import Transfers

# Bounds this close have met: the rest is rounding, or HiGHS's absolute gap of 1e-6 in 2**14.
_ROUNDING = 1e-9
_HEAT, _SWEEPS = 0.3, 1000  # Annealing first accepts losses of about this share of a node's weight.


def heaviest_set(
    graph: Graph, weights: Vector, deadline: Deadline, report: Progress
) -> tuple[Mask, float]:
    """Return the best set found and an upper bound. ``report`` is told both bounds as they move."""
    transfers = Transfers(graph, weights)
    transfers.exhaust(deadline)
    left = members(transfers.weights > 0.0)
    core, residual = subgraph(graph, left), transfers.weights[left]
    chosen, shares = _anneal(core, residual, 0, deadline), clique_shares(core, residual)
    bounds = transfers.gain + np.array([residual[chosen].sum(), shares.sum()])

    def move(lower_by: float, upper_by: float) -> None:
        bounds[:] += lower_by, upper_by
        report(*bounds.tolist())

    move(0.0, 0.0)
    parts = []
    for nodes, part in components(core) if left.size and not deadline.passed else ():
        if deadline.passed:
            break
        parts.append((nodes, _Part(part, residual[nodes], chosen[nodes], shares[nodes], move)))
    # No component takes over half of the time left, until each has had a turn.
    for turn, (nodes, piece) in enumerate(2 * parts, 1):
        piece.tighten(deadline if turn >= len(parts) else Deadline(deadline.remaining / 2))
        chosen[nodes], shares[nodes] = piece.best, 0.0
        shares[nodes[0]] = piece.upper
    return transfers.lift(left[chosen]), transfers.gain + float(shares.sum())


class _Part:
    """A component with the ``best`` set found in it, of weight ``lower``, and a bound ``upper``."""

    def __init__(
        self,
        graph: Graph,
        weights: Vector,
        start: Mask,
        shares: Vector,
        on_change: Progress,
    ) -> None:
        self.best, self.lower, self.upper = start, float(weights[start].sum()), float(shares.sum())
        self._graph, self._weights, self._on_change = graph, weights, on_change

    def tighten(self, deadline: Deadline) -> None:
        """Anneal, and then give HiGHS the MILP, or the LP if it could not set that up in time."""
        graph, weights = self._graph, self._weights
        if deadline.passed or self.upper <= (1 + _ROUNDING) * self.lower:
            return
        self._offer(_anneal(graph, weights, min(graph.size, _SWEEPS), deadline))
        if (rows := clique_rows(graph, deadline)) is None:
            return
        whole = highs.is_whole(weights, self.upper)
        shift = 0 if whole else highs.shift_for(max(self.lower, weights.max()))
        scaled = np.ldexp(weights, shift)

        def cap(bound: float) -> None:
            if math.isfinite(bound):
                bound = -highs.whole_bound(-bound, -int(self.upper)) if whole else bound
                self._cap(math.ldexp(bound, -shift))

        if not highs.is_worth_trying(rows, deadline):
            cap(cover_weight(rows, scaled, deadline))
            return
        primal, _, bound = highs.solve(
            highs.Model(-scaled, rows, row_upper=1.0, upper=1.0, integer=True),
            deadline,
            options=highs.WELL_STARTED,
            start=self.best.astype(np.float64),
            on_bounds=lambda bound, _: cap(-bound),
        )
        if primal is not None:
            self._offer(primal > 0.5)
        cap(-bound)

    def _offer(self, chosen: Mask) -> None:
        gain = float(self._weights[chosen].sum()) - self.lower
        if gain > 0.0:
            self.best, self.lower = chosen, self.lower + gain
            self._on_change(gain, 0.0)

    def _cap(self, upper: float) -> None:
        change = max(upper, self.lower) - self.upper
        if change < 0.0:
            self.upper += change
            self._on_change(0.0, change)


def _anneal(graph: Graph, weights: Vector, sweeps: int, deadline: Deadline) -> Mask:
    """Start from a greedy set, cool through so many sweeps, and return the heaviest set met."""
    order = (-weights / (graph.degrees + 1)).argsort(kind="stable").astype(np.uint32)
    chosen, load = np.zeros(graph.size, np.bool_), np.zeros(graph.size)
    _sweep(graph, order, weights, weights, chosen, load)
    best, most, rng = chosen.copy(), weights @ chosen, np.random.default_rng(0)
    for heat in np.linspace(_HEAT, 0.0, sweeps).tolist():
        if deadline.passed:
            break
        bids = weights * (1 + heat * rng.standard_exponential(graph.size))
        _sweep(graph, order, weights, bids, chosen, load)
        if (total := weights @ chosen) > most:
            best, most = chosen.copy(), total
    return greedy_set(graph, best)


@bare_kernel
def _sweep(
    graph: Graph, order: Nodes, weights: Vector, bids: Vector, chosen: Mask, load: Vector
) -> None:
    """Put in each node that outbids its ``load``, the weight of its neighbours in the set."""
    for v in order:
        if not chosen[v] and bids[v] > load[v]:
            chosen[v] = True
            for k in range(graph.indptr[v], graph.indptr[v + 1]):
                u = graph.indices[k]
                load[u] += weights[v]
                if chosen[u]:
                    chosen[u] = False
                    for j in range(graph.indptr[u], graph.indptr[u + 1]):
                        load[graph.indices[j]] -= weights[u]
