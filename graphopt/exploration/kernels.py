"""The kernels behind `exploration`. Each takes one problem to a row, and trusts its input."""

import numpy as np

from ..compiled.jit import kernel, step
from ..core.arrays import Indices, Mask, Matrix, Vector

MAX_COST = 1e100  # Keeps sums of costs finite.


@kernel
def all_usable(gaps: Matrix) -> bool:
    """Whether every gap is finite and not negative."""
    usable = True
    for row in range(gaps.shape[0]):
        for a in range(gaps.shape[1]):
            usable &= (gaps[row, a] >= 0.0) & (gaps[row, a] < np.inf)
    return usable


@kernel
def prices(costs: Vector, gaps: Matrix, gamma: Vector) -> Matrix:
    """Return ``cost + gamma * gap``, with gaps measured from each row's smallest.

    A ``gamma`` of NaN stands for the default, ``K**2`` over the largest gap.
    """
    count, size = gaps.shape
    total = np.empty((count, size))
    for row in range(count):
        least, most = np.inf, 0.0
        for a in range(size):
            least, most = min(least, gaps[row, a]), max(most, gaps[row, a])
        spread = most - least if most > least else 1.0
        dearest = size * size if np.isnan(gamma[row]) else min(gamma[row] * spread, MAX_COST)
        for a in range(size):
            total[row, a] = costs[a] + dearest * ((gaps[row, a] - least) / spread)
    return total


@kernel
def prune(indptr: Indices, indices: Indices, costs: Vector, candidates: Mask, chosen: Mask) -> None:
    """Drop each chosen action that reveals no candidate, and swap one that reveals one for it.

    These are lines 6 to 11 of Algorithm 3, but no swap raises the cost. A candidate reveals itself
    and so always stays, which makes working in place the same as looping over a copy.
    """
    for row in range(chosen.shape[0]):
        for a in range(chosen.shape[1]):
            if not chosen[row, a] or candidates[row, a]:
                continue
            count, last = 0, 0
            for k in range(indptr[a], indptr[a + 1]):
                if candidates[row, indices[k]]:
                    count, last = count + 1, indices[k]
            swap = count == 1 and costs[last] <= costs[a]
            chosen[row, a] = count > 0 and not swap
            if swap:
                chosen[row, last] = True


@kernel
def complete(
    indptr: Indices, indices: Indices, gaps: Matrix, candidates: Mask, chosen: Mask
) -> None:
    """Add, by ascending gap, each candidate that nothing chosen so far reveals (Algorithm 2)."""
    size = gaps.shape[1]
    seen_in = np.zeros(size, np.int64)  # The last row, counting from 1, to reveal each action.
    heap = np.empty(size, np.int32)
    for row in range(gaps.shape[0]):
        for a in range(size):
            if chosen[row, a]:
                for k in range(indptr[a], indptr[a + 1]):
                    seen_in[indices[k]] = row + 1
        count = 0
        for a in range(size):
            if candidates[row, a] and seen_in[a] <= row:
                heap[count] = a
                count += 1
        for start in range(count // 2 - 1, -1, -1):
            _sift(heap, start, count, gaps[row])
        unseen = count
        while unseen > 0:
            a = heap[0]
            if seen_in[a] <= row:
                chosen[row, a] = True
                for k in range(indptr[a], indptr[a + 1]):
                    unseen -= candidates[row, indices[k]] and seen_in[indices[k]] <= row
                    seen_in[indices[k]] = row + 1
            count -= 1
            heap[0] = heap[count]
            _sift(heap, 0, count, gaps[row])


@step
def _sift(heap: Indices, slot: int, count: int, gaps: Vector) -> None:
    """Sink ``heap[slot]`` to its place in a heap ordered by gap, and then by position."""
    a = heap[slot]
    while 2 * slot + 1 < count:
        child = 2 * slot + 1
        if child + 1 < count and _precedes(heap[child + 1], heap[child], gaps):
            child += 1
        if _precedes(a, heap[child], gaps):
            break
        heap[slot], slot = heap[child], child
    heap[slot] = a


@step
def _precedes(a: int, b: int, gaps: Vector) -> bool:
    return bool(gaps[a] < gaps[b] or (gaps[a] == gaps[b] and a < b))


@kernel
def add_best(gaps: Matrix, chosen: Mask) -> None:
    """Choose the first action with the smallest gap."""
    for row in range(gaps.shape[0]):
        best, least = 0, gaps[row, 0]
        for a in range(gaps.shape[1]):
            if gaps[row, a] < least:
                best, least = a, gaps[row, a]
            if least == 0.0:
                break
        chosen[row, best] = True


@kernel
def strike_revealed(indptr: Indices, indices: Indices, members: Indices, wanted: Mask) -> None:
    """Clear the entries of ``wanted`` that some member reveals."""
    for a in members:
        for k in range(indptr[a], indptr[a + 1]):
            wanted[indices[k]] = False


@kernel
def weigh(gaps: Matrix, gamma: Vector, support: Mask, p: Matrix) -> bool:
    """Write inverse gap weights into the zeroed ``p``. Return whether every row had a support."""
    for row in range(gaps.shape[0]):
        count, best = 0, -1
        for a in range(gaps.shape[1]):
            if support[row, a]:
                count += 1
                if best < 0 or gaps[row, a] < gaps[row, best]:
                    best = a
        if count == 0:
            return False
        others = 0.0
        for a in range(gaps.shape[1]):
            if support[row, a] and a != best:
                p[row, a] = 1.0 / (count + gamma[row] * (gaps[row, a] - gaps[row, best]))
                others += p[row, a]
        p[row, best] = 1.0 - others
    return True
