"""The bound of the search: which candidates can be left out of the branching.

An independent set has at most one node of a clique, so candidates that k cliques cover cannot add
more than k nodes. (This is the colouring bound of clique solvers, on the complement.)

More candidates fit under the same bound by incremental MaxSAT reasoning, as in MoMC (Li, Jiang and
Manya). Read each clique as the clause "one of my nodes is chosen", and add a further candidate as
a clause of its own. If unit propagation finds a group of clauses that cannot all hold, there is one
more clause and one more that must fail, so the bound stays at k. Each clause of the group then
gains a new literal, its *excuse*, of which at most one may be true. With these the clauses can
take part in later conflicts.

Literals below the number of nodes are nodes, and the others are excuses.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import Counters, Nodes, Words, bit, lowest_bit, signed
from ...compiled.jit import inlined_step, step

# A clause's tally is (number of literals) * _ONE + (their sum), so a last literal can be read off.
_ONE = 1 << 40
_END = 0xFFFFFFFF
# After this many candidates have failed to fit, the others seldom repay the attempt.
_PATIENCE = 12
_CLAUSES, _LITERALS, WORK = range(3)


class Clauses(NamedTuple):
    """Work arrays, all overwritten at each node of the search."""

    tally: Counters  # For each clause: before propagation,
    open_tally: Counters  # and during it.
    first: Nodes  # For each clause, the head of the linked list of its literals.
    queue: Nodes
    involved: Counters
    clause: Nodes  # For each literal: its clause,
    following: Nodes  # the next literal of that clause,
    reason: Nodes  # and the clause whose propagation decided it.
    group: Nodes  # For each excuse, the range of the excuses of its conflict.
    covered: Words  # The nodes that are in a clause,
    undecided: Words  # and those of them that propagation has not ruled out.
    counters: Counters


def clauses(size: int, words: int) -> Clauses:
    literals = 16 * size
    return Clauses(
        tally=np.empty(size + 1, np.int64),
        open_tally=np.empty(size + 1, np.int64),
        first=np.empty(size + 1, np.uint32),
        queue=np.empty(size + 2, np.uint32),
        involved=np.zeros(size + 1, np.int64),
        clause=np.empty(literals, np.uint32),
        following=np.empty(literals, np.uint32),
        reason=np.empty(literals, np.uint32),
        group=np.empty((literals, 2), np.uint32),
        covered=np.empty(words, np.int64),
        undecided=np.empty(words, np.int64),
        counters=np.zeros(3, np.int64),
    )


@step
def select_branches(edges: Words, c: Clauses, candidates: Words, bound: int, rest: Words) -> None:
    """Fill ``rest`` with candidates such that the others hold no set of over ``bound`` nodes."""
    for w in range(rest.size):
        rest[w] = candidates[w]
    if _cover(edges, c, bound, rest):
        return
    c.counters[_CLAUSES], c.counters[_LITERALS] = bound, len(edges)
    for w in range(rest.size):
        c.covered[w] = candidates[w] ^ rest[w]
    patience = _PATIENCE
    for w in range(rest.size):
        word = rest[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            word &= word - 1
            if _absorb(edges, rest.size, c, v):
                rest[w] ^= bit(v)
            elif (patience := patience - 1) == 0:
                return


@inlined_step
def _cover(edges: Words, c: Clauses, bound: int, rest: Words) -> bool:
    """Take ``bound`` greedy cliques out of ``rest``, and say whether that empties it."""
    words, pool, lowest = rest.size, c.undecided, 0
    for k in range(bound + 1):
        while rest[lowest] == 0:
            lowest += 1
            if lowest == words:
                return True
        if k == bound:
            break
        for w in range(words):
            pool[w] = rest[w]
        c.tally[k], c.first[k] = 0, _END
        for w in range(lowest, words):
            word, taken = pool[w], 0
            while word:
                v = (w << 6) + lowest_bit(word)
                taken |= word & -word
                _add_literal(c, k, v)
                word &= edges[v, w]
                for x in range(w + 1, words):
                    pool[x] &= edges[v, x]
            rest[w] ^= taken
        c.counters[WORK] += 4 * words
    return False


@inlined_step
def _add_literal(c: Clauses, k: int, literal: int) -> None:
    c.tally[k] += _ONE + signed(literal)
    c.clause[literal], c.following[literal] = k, c.first[k]
    c.first[k] = literal


@inlined_step
def _absorb(edges: Words, words: int, c: Clauses, v: int) -> bool:
    """Add the clause {v} if it brings a new conflict with it, and say whether it does."""
    new = c.counters[_CLAUSES]
    if c.counters[_LITERALS] + new >= c.clause.size:
        return False
    c.tally[new], c.first[new] = 0, _END
    _add_literal(c, new, v)
    emptied = _propagate(edges, words, c, new)
    if emptied < 0:
        return False
    _excuse(c, emptied)
    c.covered[v >> 6] |= bit(v)
    c.counters[_CLAUSES] += 1
    return True


@inlined_step
def _propagate(edges: Words, words: int, c: Clauses, new: int) -> int:
    """Choose the last literal of each clause that has one; return a clause left empty, or -1."""
    head = tail = 0
    for k in range(new, -1, -1):
        c.open_tally[k] = c.tally[k]
        c.queue[tail] = k
        tail += c.tally[k] < 2 * _ONE
    for w in range(words):
        c.undecided[w] = c.covered[w]
    c.undecided[c.first[new] >> 6] |= bit(c.first[new])
    c.counters[WORK] += new
    while head < tail:
        cause = c.queue[head]
        head += 1
        chosen = c.open_tally[cause] & (_ONE - 1)
        c.reason[chosen] = cause
        c.counters[WORK] += 4 * words
        if chosen >= len(edges):
            for u in range(c.group[chosen, 0], c.group[chosen, 1]):
                if u != chosen:
                    tail = _rule_out(c, u, cause, tail)
                    if tail < 0:
                        return signed(c.clause[u])
            continue
        for w in range(words):
            word = c.undecided[w] & edges[chosen, w]
            c.undecided[w] ^= word
            while word:
                u = (w << 6) + lowest_bit(word)
                word &= word - 1
                tail = _rule_out(c, u, cause, tail)
                if tail < 0:
                    return signed(c.clause[u])
    return -1


@inlined_step
def _rule_out(c: Clauses, literal: int, cause: int, tail: int) -> int:
    """Make a literal false. Return the queue's new length, or -1 if its clause is now empty."""
    k = c.clause[literal]
    c.reason[literal] = cause
    tally: int = c.open_tally[k] - _ONE - literal
    c.open_tally[k] = tally
    c.queue[tail] = k
    return tail + (tally < 2 * _ONE) if tally else -1


@inlined_step
def _excuse(c: Clauses, emptied: int) -> None:
    """Trace the conflict back through its reasons, and give each clause in it an excuse."""
    c.counters[WORK] += 1
    stamp, first = c.counters[WORK], c.counters[_LITERALS]
    c.queue[0], c.involved[emptied] = emptied, stamp
    head, tail = 0, 1
    while head < tail:
        literal = c.first[c.queue[head]]
        head += 1
        while literal != _END:
            k = c.reason[literal]
            c.queue[tail] = k
            tail += c.involved[k] != stamp
            c.involved[k] = stamp
            literal = c.following[literal]
    for i in range(tail):
        _add_literal(c, c.queue[i], first + i)
        c.group[first + i, 0], c.group[first + i, 1] = first, first + tail
    c.counters[_LITERALS] += tail
