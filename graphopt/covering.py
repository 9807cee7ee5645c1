"""Local search for a cheap cover, or for the best partial cover within a budget.

*Actions* reveal *nodes*. The search keeps a set that is just too cheap to be the best cover so far,
and swaps members to reveal the rest. Each node has a weight, which grows while it is uncovered. A
member's *score* is the weight that it alone covers, and an outsider's is the uncovered weight that
it would cover. Costs and values are rounded to whole numbers, so no sum drifts.
"""

import math
from typing import NamedTuple

import numpy as np

from .compiled.bits import Counters, Nodes, random_below, signed
from .compiled.jit import bare_kernel, inlined_step, step
from .core.arrays import Indices, Mask, Vector

_SAMPLE = 50  # Members compared for each drop.
_TABU = 2  # Steps for which a dropped action stays out.
_COST_BITS, _VALUE_BITS = 50, 20
# The entries of `_State.tally`. A set must cost less than `_LIMIT`.
_STEP, _WORK, _COST, _LIMIT, _MISSED, _LEAST_MISSED, _NEWEST, _RELIEVED, _CHANGED = range(9)


class _Lines(NamedTuple):
    indptr: Nodes
    indices: Nodes


class _Pool(NamedTuple):
    """A set that can be sampled: ``items[:size[0]]``, with each item's ``place`` in it."""

    items: Nodes
    place: Nodes
    size: Counters


class _State(NamedTuple):
    reveals: _Lines
    revealers: _Lines
    # By action:
    cost: Counters
    inverse_cost: Vector
    score: Counters
    moved_at: Counters
    chosen: Mask
    best: Mask
    is_changed: Mask
    # By node:
    value: Counters
    weight: Counters
    cover_count: Indices  # Of the members that reveal it.
    sole: Nodes  # The XOR of those members, which names a sole one.
    members: _Pool
    uncovered: _Pool
    relieved: Nodes  # The members whose score the last addition lowered.
    changed: Nodes  # The actions moved since `best` was written.
    tally: Counters
    seed: Counters


class CoverSearch:
    """A search that can be resumed. The same slices of work always give the same sets.

    Parameters
    ----------
    reveals, revealers
        ``(indptr, indices)`` of each action's nodes, and of each node's one or more actions.
    costs
        Each action's cost: finite, and 0 or more.
    start
        A cover, or with a budget any set within it.
    budget, values
        Seek the set within this budget whose nodes are worth most, each 1 unless given.
    inertia
        A node's first weight, in units of one increase. A high one suits large graphs, and a low
        one small, hard ones.

    Examples
    --------
    >>> star = np.int32([0, 3, 5, 7]), np.int32([0, 1, 2, 0, 1, 0, 2])
    >>> search = CoverSearch(star, star, np.ones(3), np.array([False, True, True]))
    >>> search.run(1000)
    >>> search.best
    array([ True, False, False])
    """

    def __init__(
        self,
        reveals: tuple[Indices, Indices],
        revealers: tuple[Indices, Indices],
        costs: Vector,
        start: Mask,
        *,
        budget: float | None = None,
        values: Vector | None = None,
        inertia: int = 300,
    ) -> None:
        actions, nodes = costs.size, revealers[0].size - 1
        most = float(costs[start].sum()) if budget is None else budget
        shift = _COST_BITS - math.frexp(most)[1]
        cost = _whole(np.minimum(costs, 2.0 * most or 1.0), shift)
        values = np.ones(nodes) if values is None else values
        value = _whole(values, _VALUE_BITS - math.frexp(values.max(initial=0.0))[1])
        self._state = state = _State(
            _Lines(*(part.view(np.uint32) for part in reveals)),
            _Lines(*(part.view(np.uint32) for part in revealers)),
            cost=cost,
            inverse_cost=1.0 / cost,
            score=np.zeros(actions, np.int64),
            moved_at=np.full(actions, -_TABU - 1, np.int64),
            chosen=np.zeros(actions, np.bool_),
            best=start.copy(),
            is_changed=np.zeros(actions, np.bool_),
            value=value,
            weight=inertia * value,
            cover_count=np.zeros(nodes, np.int32),
            sole=np.zeros(nodes, np.uint32),
            members=_empty_pool(actions),
            uncovered=_empty_pool(nodes),
            relieved=np.zeros(nodes, np.uint32),
            changed=np.zeros(actions, np.uint32),
            tally=np.zeros(_CHANGED + 1, np.int64),
            seed=np.ones(1, np.int64),
        )
        state.tally[_LIMIT] = int(math.ldexp(most, shift)) + 1
        _begin(state)

    @property
    def best(self) -> Mask:
        """The best set so far."""
        return self._state.best.copy()

    def run(self, work: int) -> None:
        """Go on for about this many steps of an inner loop."""
        _search(self._state, work)


def _whole(numbers: Vector, shift: int) -> Counters:
    return np.maximum(np.ceil(np.ldexp(numbers, shift)), 1.0).astype(np.int64)


def _empty_pool(room: int) -> _Pool:
    return _Pool(np.zeros(room, np.uint32), np.zeros(room, np.uint32), np.zeros(1, np.int64))


@bare_kernel
def _begin(state: _State) -> None:
    for j in range(state.value.size):
        _uncover(state, j)
    for i in range(state.cost.size):
        if state.best[i]:
            _add(state, i)
    state.tally[_LEAST_MISSED] = state.tally[_MISSED]


@bare_kernel
def _search(state: _State, work: int) -> None:
    tally, uncovered = state.tally, state.uncovered
    tally[_WORK] = 0
    while tally[_WORK] < work:
        tally[_STEP] += 1
        tally[_WORK] += _SAMPLE
        if uncovered.size[0] == 0:
            tally[_LIMIT] = tally[_COST]
        if state.members.size[0] > 0:
            _drop(state, _least_needed(state))
        while uncovered.size[0] > 0:
            i = _best_revealer(state, _draw(uncovered, state.seed))
            if tally[_COST] + state.cost[i] >= tally[_LIMIT]:
                j = _draw(uncovered, state.seed)
                state.weight[j] += state.value[j]
                _credit_revealers(state, j, state.value[j])
                break
            _add(state, i)
        if tally[_MISSED] < max(tally[_LEAST_MISSED], 1) and tally[_COST] < tally[_LIMIT]:
            _record(state)


@step
def _least_needed(state: _State) -> int:
    """The member with the least score for its cost, among a sample and the relieved ones."""
    size, newest = state.members.size[0], state.tally[_NEWEST]
    sample = min(size, _SAMPLE)
    first = random_below(state.seed, size)
    best, least = signed(state.members.items[first]), np.inf
    for n in range(sample + state.tally[_RELIEVED]):
        if n < sample:
            i = state.members.items[np.uint32(first + n - size if first + n >= size else first + n)]
        else:
            i = state.relieved[np.uint32(n - sample)]
        loss = state.score[i] * state.inverse_cost[i]
        if loss > least or i == newest or not state.chosen[i]:
            continue
        if loss < least or state.moved_at[i] < state.moved_at[best]:
            best, least = signed(i), loss
    return best


@step
def _best_revealer(state: _State, j: int) -> int:
    """The revealer with the most score for its cost. Ties go to the longest unmoved."""
    indptr, indices = state.revealers
    best, most = -1, -1.0
    for k in range(indptr[j], indptr[j + 1]):
        i = indices[k]
        is_tabu = state.moved_at[i] + _TABU >= state.tally[_STEP]
        gain = 0.0 if is_tabu else state.score[i] * state.inverse_cost[i]
        if gain > most or (gain == most and state.moved_at[i] < state.moved_at[best]):
            best, most = signed(i), gain
    state.tally[_WORK] += signed(indptr[j + 1] - indptr[j])
    return best


@step
def _add(state: _State, i: int) -> None:
    indptr, indices = state.reveals
    score, relieved = state.score[i], 0
    for k in range(indptr[i], indptr[i + 1]):
        j = indices[k]
        if state.cover_count[j] == 0:
            _remove(state.uncovered, signed(j))
            state.tally[_MISSED] -= state.value[j]
            _credit_revealers(state, signed(j), -state.weight[j])
        elif state.cover_count[j] == 1:
            state.score[state.sole[j]] -= state.weight[j]
            state.relieved[relieved] = state.sole[j]
            relieved += 1
        state.cover_count[j] += 1
        state.sole[j] ^= np.uint32(i)
    state.score[i] = score  # What it would have gained is what it would now lose.
    state.tally[_COST] += state.cost[i]
    state.tally[_NEWEST], state.tally[_RELIEVED] = i, relieved
    _insert(state.members, i)
    _flip(state, i)


@step
def _drop(state: _State, i: int) -> None:
    indptr, indices = state.reveals
    score = state.score[i]
    for k in range(indptr[i], indptr[i + 1]):
        j = indices[k]
        state.cover_count[j] -= 1
        state.sole[j] ^= np.uint32(i)
        if state.cover_count[j] == 0:
            _uncover(state, signed(j))
        elif state.cover_count[j] == 1:
            state.score[state.sole[j]] += state.weight[j]
    state.score[i] = score
    state.tally[_COST] -= state.cost[i]
    _remove(state.members, i)
    _flip(state, i)


@inlined_step
def _uncover(state: _State, j: int) -> None:
    _insert(state.uncovered, j)
    state.tally[_MISSED] += state.value[j]
    _credit_revealers(state, j, state.weight[j])


@inlined_step
def _credit_revealers(state: _State, j: int, amount: int) -> None:
    indptr, indices = state.revealers
    for k in range(indptr[j], indptr[j + 1]):
        state.score[indices[k]] += amount
    state.tally[_WORK] += signed(indptr[j + 1] - indptr[j])


@inlined_step
def _flip(state: _State, i: int) -> None:
    state.chosen[i], state.moved_at[i] = not state.chosen[i], state.tally[_STEP]
    state.tally[_WORK] += signed(state.reveals.indptr[i + 1] - state.reveals.indptr[i])
    if not state.is_changed[i]:
        state.is_changed[i], state.changed[state.tally[_CHANGED]] = True, i
        state.tally[_CHANGED] += 1


@inlined_step
def _record(state: _State) -> None:
    for n in range(state.tally[_CHANGED]):
        i = state.changed[n]
        state.best[i], state.is_changed[i] = state.chosen[i], False
    state.tally[_CHANGED], state.tally[_LEAST_MISSED] = 0, state.tally[_MISSED]


@inlined_step
def _insert(pool: _Pool, item: int) -> None:
    pool.items[pool.size[0]], pool.place[item] = item, pool.size[0]
    pool.size[0] += 1


@inlined_step
def _remove(pool: _Pool, item: int) -> None:
    pool.size[0] -= 1
    last = pool.items[pool.size[0]]
    pool.items[pool.place[item]], pool.place[last] = last, pool.place[item]


@inlined_step
def _draw(pool: _Pool, seed: Counters) -> int:
    return signed(pool.items[random_below(seed, pool.size[0])])
