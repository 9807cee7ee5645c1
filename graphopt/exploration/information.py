"""The least information ratio, which information-directed sampling plays.

With regrets D and information ``I = G h``, minimise ``(p.D)^2 / (p.I)`` over distributions p.
The ratio falls as ``p.I`` rises, so an optimum lies on the upper hull of the points
``(D_a, I_a)``, and mixes at most two actions. As ``x^2 / y >= 2 t x - t^2 y`` for every t, the
least ``t (2 D_a - t I_a)`` is a lower bound, and it is tight at the optimum's ``t = p.D / p.I``.
"""

import math
import sys

import numpy as np

from ..compiled.jit import kernel, step
from ..core.arrays import Indices, Vector
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph, rows
from ..core.results import InformationRatioResult, Status
from ..core.vectors import VectorLike, nonnegative, shuffled

_TOLERANCE = 1e-6
_EPSILON = sys.float_info.epsilon
_TINY = sys.float_info.min / _EPSILON  # Below this, underflow may cost more than rounding does.
_HUGE = sys.float_info.max


def minimize_information_ratio(
    graph: GraphLike, *, regrets: VectorLike, gains: VectorLike
) -> InformationRatioResult:
    """Find the distribution of least squared regret per unit of information.

    Playing ``i`` costs ``regrets[i]`` and yields the information ``sum_j G[i, j] gains[j]``. The
    ratio is the square of the expected regret over the expected information. An action with no
    regret has ratio 0. If there is none, and no action yields anything, the ratio is infinite
    and the least regret is played.

    It takes one pass over the edges and a few over the nodes.

    Parameters
    ----------
    graph
        ``G[i, j]`` is the chance that playing ``i`` reveals ``j``.
    regrets, gains
        For each node, what playing it costs and what seeing it is worth. Both are 0 or more.

    Returns
    -------
    InformationRatioResult
        Optimal if its bounds agree to six digits, which only overflow or underflow prevents.

    Raises
    ------
    InputError
        If a value is negative, missing or not finite.

    Examples
    --------
    >>> hub_shows_all = [[1, 1, 1], [0, 1, 0], [0, 0, 1]]
    >>> result = minimize_information_ratio(hub_shows_all, regrets=[5, 1, 4], gains=[0, 0, 2])
    >>> result.probabilities.round(3), round(result.value, 9)
    (array([0.   , 0.667, 0.333]), 6.0)
    """
    graph = as_graph(graph)
    regrets, gains = _vector(graph, regrets, "regrets"), _vector(graph, gains, "gains")
    probabilities = np.zeros(len(regrets))
    value, lower, upper, dual = _solve(*rows(graph), regrets, gains, probabilities)
    if math.isnan(value):
        nonnegative(graph, regrets, "regrets")
        nonnegative(graph, gains, "gains")
        raise InputError("gains are so large that their sums overflow; divide them by a constant")
    met = lower == upper or upper - lower <= _TOLERANCE * upper < math.inf
    status = Status.OPTIMAL if met else Status.INACCURATE
    return InformationRatioResult(value, lower, upper, status, probabilities, dual, graph.labels)


def _vector(graph: FeedbackGraph, values: VectorLike, name: str) -> Vector:
    """Pass a plain array through, as the kernel checks its entries far faster."""
    usual = np.dtype(np.float64), (len(graph),), True
    if type(values) is np.ndarray and (values.dtype, values.shape, values.flags.carray) == usual:
        return nonnegative(graph, values, name) if shuffled(graph) else values
    return nonnegative(graph, values, name)


@kernel
def _solve(
    indptr: Indices, indices: Indices, data: Vector, regrets: Vector, gains: Vector, p: Vector
) -> tuple[float, float, float, float]:
    return solve(indptr, indices, data, regrets, gains, np.empty(p.size), p)


@step
def solve(
    indptr: Indices,
    indices: Indices,
    data: Vector,
    regrets: Vector,
    gains: Vector,
    information: Vector,
    p: Vector,
) -> tuple[float, float, float, float]:
    """Write the information, and the optimum to the zeros in ``p``.

    Return its value, both bounds and the dual. The value is NaN if an input is negative or not
    finite, or the information overflows.
    """
    degree, informative = 0, False
    for a in range(p.size):
        total = 0.0
        for k in range(indptr[a], indptr[a + 1]):
            total += data[k] * gains[indices[k]]
        if not (0.0 <= regrets[a] <= _HUGE and gains[a] >= 0.0 and max(gains[a], total) <= _HUGE):
            return math.nan, 0.0, 0.0, 0.0
        information[a], degree = total, max(degree, indptr[a + 1] - indptr[a])
    for k in range(indices.size):  # A product may underflow to 0, so ask the factors.
        if gains[indices[k]] > 0.0:
            informative = True
            break
    i, j = _best_edge(regrets, information)
    share = _best_share(regrets[i], regrets[j], information[i], information[j])
    p[j] = share
    p[i] += 1.0 - share
    regret = p[i] * regrets[i] + share * regrets[j]
    if regrets[i] == 0.0:
        return 0.0, 0.0, 0.0, 0.0
    if not informative:
        return math.inf, math.inf, math.inf, 0.0
    gained = p[i] * information[i] + share * information[j]
    return _bounds(regrets, information, regret, gained, (degree + 8) * _EPSILON)


@step
def _best_edge(regrets: Vector, information: Vector) -> tuple[int, int]:
    """Find the hull's edge that holds the optimum, by halving the hull as quickhull does."""
    left = right = 0
    for a in range(regrets.size):
        if (regrets[a], -information[a]) < (regrets[left], -information[left]):
            left = a
        if (-information[a], regrets[a]) < (-information[right], regrets[right]):
            right = a
    while left != right:
        run, rise = regrets[right] - regrets[left], information[right] - information[left]
        apex, height = -1, 0.0
        for a in range(regrets.size):
            if regrets[left] < regrets[a] < regrets[right] and information[a] < information[right]:
                chord = information[left] + (regrets[a] - regrets[left]) / run * rise
                if information[a] - chord > height:
                    apex, height = a, information[a] - chord
        if apex < 0:
            break
        # The hull has a tangent of the chord's slope at the apex. Does the ratio fall along it?
        if regrets[apex] / run > 2.0 * (information[apex] / rise):
            left = apex
        else:
            right = apex
    return left, right


@step
def _best_share(low: float, high: float, less: float, more: float) -> float:
    """The second action's probability, for two with these regrets and this information."""
    if high <= low:
        return 0.0
    return min(1.0, max(0.0, low / (high - low) - 2.0 * (less / (more - less))))


@step
def _bounds(
    regrets: Vector, information: Vector, regret: float, gained: float, rounding: float
) -> tuple[float, float, float, float]:
    """Return the ratio, bounds that allow for this relative rounding error, and the dual."""
    value = regret * (regret / gained)
    if not (min(regret, gained, value) > _TINY and value * 2.0 < _HUGE):
        return value, 0.0, math.inf, 0.0
    # A rarely played action's term is a small difference of large numbers. Shrinking t lifts it
    # by more than its rounding error, and costs the other terms only the same small fraction.
    t, lower = regret / gained * (1.0 - 4.0 * rounding), value
    for a in range(regrets.size):
        lower = min(lower, t * (2.0 * regrets[a] - t * information[a] * (1.0 + rounding)))
    return value, max(0.0, lower * (1.0 - rounding)), value * (1.0 + rounding), t
