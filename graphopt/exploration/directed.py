"""From a belief to the distribution that information-directed sampling plays.

Minimising the information ratio is the idea of Russo and Van Roy. The regrets, gains and floors
were chosen by trial, and have no proof. Nothing here checks its input.
"""

import sys

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel, step
from ..core.arrays import Indices, Vector
from ..core.graph import FeedbackGraph, per_graph, rows
from .information import solve

_TINY = sys.float_info.min
_ROUNDING = 1e-12  # Means that agree to this share are tied.
_TIE = 1e-9  # The same for regrets and for information.


def revealed_by(graph: FeedbackGraph, action: int) -> tuple[NDArray[np.intp], Vector]:
    """Return copies of the nodes that an action may reveal, and of their chances."""
    indptr, indices, data = rows(graph)
    edges = slice(indptr.item(action), indptr.item(action + 1))
    return indices[edges].astype(np.intp), data[edges].copy()


def least_ratio(
    graph: FeedbackGraph, belief: tuple[Vector, Vector, Vector, float], leader: int, share: bool
) -> Vector:
    """Return the distribution of least ratio, or the leader alone if no rival can beat it.

    ``belief`` has the means, uncertainties, excesses and shortfall. With ``share``, actions of the
    same regret and information are as likely as each other. A belief out of range gives NaN.
    """
    means, uncertainties, excesses, shortfall = belief
    p = np.zeros(means.size)
    _least_ratio(*rows(graph), means, uncertainties, excesses, shortfall, leader, share, p)
    return p


def raise_floors(
    graph: FeedbackGraph,
    p: Vector,
    means: Vector,
    leader: int,
    noise: float,
    rate: float,
    suspicions: Vector,
    unpaid: NDArray[np.bool_],
    unpaid_rate: float,
) -> None:
    """Mix a dominating set into ``p``, so that no node's chance of being seen is too small.

    Each node is watched by one member of the set. The members share ``rate``, and a member's floor
    is less if its gap is over ``noise``, and more by the mean suspicion of the nodes it watches.
    The unpaid rivals share ``unpaid_rate``. Half of a node's chance under ``p`` counts towards its
    floor, and at most half of the probability moves.
    """
    shape = *rows(graph), *_watchers(graph)
    _raise_floors(*shape, p, means, leader, noise, rate, suspicions, unpaid, unpaid_rate)


@kernel
def pick_leader(means: Vector, draw: float) -> int:
    """Return an action of the largest mean. A ``draw`` in [0, 1) chooses among those that tie."""
    best, ties = means[0], 0
    for a in range(means.size):
        best = max(best, means[a])
    best -= _ROUNDING * abs(best)
    for a in range(means.size):
        ties += means[a] >= best
    left = int(draw * ties)
    for a in range(means.size):
        left -= 1 if means[a] >= best else 0
        if left < 0:
            return a
    return 0


@kernel
def pick_action(p: Vector, draw: float) -> int:
    """Turn a ``draw`` in [0, 1) into an action of this distribution, or -1 if it holds NaN."""
    action, left = -1, draw * _sum(p)
    for a in range(p.size):
        if p[a] > 0.0 and left >= 0.0:
            action, left = a, left - p[a]
    return action


def warm_up() -> None:
    """Compile every kernel."""
    graph, one = FeedbackGraph([[1]]), np.ones(1)
    p = least_ratio(graph, (one, one, one, 0.0), pick_leader(one, 0.0), True)
    raise_floors(graph, p, one, pick_action(p, 0.0), 1.0, 1.0, one, one > 0, 1.0)


@kernel
def _least_ratio(
    indptr: Indices,
    indices: Indices,
    data: Vector,
    means: Vector,
    uncertainties: Vector,
    excesses: Vector,
    shortfall: float,
    leader: int,
    share: bool,
    p: Vector,
) -> None:
    if not shortfall > 0.0:
        p[leader] = 1.0
        return
    regrets, gains, information = np.empty(p.size), np.empty(p.size), np.empty(p.size)
    for a in range(p.size):
        regrets[a] = max(means[leader] - means[a], 0.0) + shortfall
    _gains(uncertainties, excesses, leader, gains)
    if np.isnan(solve(indptr, indices, data, regrets, gains, information, p)[0]):
        p[leader] = np.nan
    elif share:
        _share_ties(regrets, information, p, gains)


@step
def _gains(uncertainties: Vector, excesses: Vector, leader: int, gains: Vector) -> None:
    """Write what seeing each action is worth: its uncertainty, by its share in that of a gap."""
    leaders, rivals, total = max(uncertainties[leader], _TINY), 0.0, 0.0
    for a in range(gains.size):
        gains[a] = uncertainties[a] / (uncertainties[a] + leaders)
        rivals += gains[a] * excesses[a]
        total += excesses[a]
    gains[leader] = max(0.0, 1.0 - rivals / total)
    # Shares under a half count far less. Otherwise a leader that reveals only its well-known
    # rivals would seem to teach enough, and would never be checked itself.
    for a in range(gains.size):
        gains[a] = uncertainties[a] * min(gains[a], 4.0 * gains[a] ** 3)


@step
def _share_ties(regrets: Vector, information: Vector, p: Vector, shared: Vector) -> None:
    """Spread each probability evenly over the actions that look alike. Overwrites ``shared``."""
    for a in range(p.size):
        shared[a] = 0.0
    for a in range(p.size):
        if p[a] > 0.0:
            ties = 0
            for b in range(p.size):
                ties += _alike(regrets, information, a, b)
            for b in range(p.size):
                if _alike(regrets, information, a, b):
                    shared[b] += p[a] / ties
    for a in range(p.size):
        p[a] = shared[a]


@step
def _alike(regrets: Vector, information: Vector, a: int, b: int) -> bool:
    as_costly: bool = abs(regrets[b] - regrets[a]) <= _TIE * regrets[a]
    as_telling: bool = abs(information[b] - information[a]) <= _TIE * information[a]
    return as_costly and as_telling


@per_graph
def _watchers(graph: FeedbackGraph) -> tuple[NDArray[np.intp], Vector]:
    watchers, chances = np.full(len(graph), -1, np.intp), np.zeros(len(graph))
    _assign_watchers(*rows(graph), watchers, chances)
    return watchers, chances


@kernel
def _assign_watchers(
    indptr: Indices, indices: Indices, data: Vector, watchers: NDArray[np.intp], chances: Vector
) -> None:
    """Give each node to the action that reveals it and most else, with the chance that it does.

    One pass over the edges, unlike the least dominating set, is cheap on a graph for one round.
    """
    merits = np.zeros(watchers.size)
    for i in range(watchers.size):
        reach = 0.0
        for k in range(indptr[i], indptr[i + 1]):
            reach += data[k]
        for k in range(indptr[i], indptr[i + 1]):
            j = indices[k]
            if data[k] * reach > merits[j]:
                merits[j], watchers[j], chances[j] = data[k] * reach, i, data[k]


@kernel
def _raise_floors(
    indptr: Indices,
    indices: Indices,
    data: Vector,
    watchers: NDArray[np.intp],
    chances: Vector,
    p: Vector,
    means: Vector,
    leader: int,
    noise: float,
    rate: float,
    suspicions: Vector,
    unpaid: NDArray[np.bool_],
    unpaid_rate: float,
) -> None:
    work, unpaid_rivals = np.zeros((5, p.size)), 0
    seen, watched, suspicion, weights, extra = work[0], work[1], work[2], work[3], work[4]
    for j in range(p.size):
        if p[j] > 0.0:
            for k in range(indptr[j], indptr[j + 1]):
                seen[indices[k]] += p[j] * data[k]
        unpaid_rivals += unpaid[j] and j != leader
        i = watchers[j]
        if i >= 0:
            watched[i] += 1.0
            suspicion[i] += 1.0 if j == leader else suspicions[j]
            weights[i] = max(weights[i], 1.0 / chances[j])
    size = _sum(weights)
    for j in range(p.size):
        i = watchers[j]
        if i >= 0:
            gap = means[leader] - means[i]
            floor = rate / size * (noise / gap if gap > noise else 1.0) * suspicion[i] / watched[i]
            if unpaid[j] and j != leader:
                floor = max(floor, unpaid_rate / unpaid_rivals)
            extra[i] = max(extra[i], (floor - seen[j] / 2) / chances[j])
    total = _sum(extra)
    if total > 0.0:
        moved = min(total, 0.5)
        for i in range(p.size):
            p[i] = (1.0 - moved) * p[i] + moved * (extra[i] / total)


@step
def _sum(values: Vector) -> float:
    total = 0.0
    for i in range(values.size):
        total += values[i]
    return total
