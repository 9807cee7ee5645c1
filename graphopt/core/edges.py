"""The rules of direction, probabilities and self-loops, for edges from any source.

Files, frames, tuples and the graphs of other libraries are each reduced to `Edges`, and `assemble`
alone decides what those mean.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .arrays import Adjacency, Indices, Mask, Vector
from .edge_columns import is_measure, is_probability, is_weight, mentions_probability
from .errors import InputError
from .matrices import check_entries, from_edges, from_trusted
from .scalars import listing
from .spelling import Spell, is_total, keyword, totals_error

# What the source says. The caller's `directed` overrides all but "undirected".
Direction: TypeAlias = Literal["directed", "undirected", "usually undirected", ""]


@dataclass(frozen=True)
class Edges:
    """Edges by position in ``labels``, with what their source states."""

    labels: Sequence[Hashable]
    tails: Indices
    heads: Indices
    direction: Direction
    weights: Vector | None = None  # A matrix's entries.
    # The other columns or attributes, with NaN for what is no number. One that was not read,
    # since it can hold neither probabilities nor zeros that matter, is empty.
    values: Mapping[Hashable, Vector] = field(default_factory=dict)
    is_matrix: bool = False  # Its diagonal is written out, and no entry repeats.
    node_weights: Vector | None = None
    notes: Sequence[str] = ()  # What was skipped or assumed.
    # Where the nodes are not just the ids as written, the argument that would make them so.
    literal: tuple[str, object] | None = None

    def directed_where(self, one_way: Mask) -> "Edges":
        """Give each edge its own direction. Among arcs, an undirected edge becomes one each way."""
        if not one_way.any():
            return replace(self, direction=self.direction or "usually undirected")

        def mirrored(array: Any, back: Any) -> Any:
            return np.concatenate([array, back[~one_way]]) if array.size else array

        return replace(
            self,
            tails=mirrored(self.tails, self.heads),
            heads=mirrored(self.heads, self.tails),
            direction="directed",
            weights=None if self.weights is None else mirrored(self.weights, self.weights),
            values={name: mirrored(values, values) for name, values in self.values.items()},
        )

    def renamed(self, labels: Sequence[Hashable], names: Sequence[Hashable]) -> "Edges":
        """Take new labels, among which today's nodes have these names. Two may share one."""
        position = {label: i for i, label in enumerate(labels)}
        moved = np.array([position[name] for name in names], np.int32)
        return replace(self, labels=labels, tails=moved[self.tails], heads=moved[self.heads])


class Rules(NamedTuple):
    """What the caller said. ``probabilities`` is false where every edge counts alike."""

    directed: bool | None = None
    add_self_loops: bool | None = None
    weight: Hashable | None = None
    probabilities: bool = True
    spell: Spell = keyword


class Assembled(NamedTuple):
    matrix: Adjacency
    own_loops: int  # How many self-loops the source itself has.
    column: Hashable | None  # The one that was obeyed.


def assemble(edges: Edges, rules: Rules) -> Assembled:
    """Obey what the edges state, and refuse what they leave in doubt."""
    tails, heads, weights, size = edges.tails, edges.heads, edges.weights, len(edges.labels)
    directed, values, column = _is_directed(edges, rules), weights, None
    if weights is None and rules.weight is not False and tails.size:
        column = _obeyed_column(edges, rules) if rules.weight is None else _named(edges, rules)
    if column is not None:
        values = edges.values[column]
        if rules.weight is not None or (rules.probabilities and _are_probabilities(values)):
            weights = values
    loops, ruled_out = tails == heads, np.empty(0, np.int32)
    if values is not None and not values.all():
        # A count of 0 says nothing of what an action shows of itself.
        if _are_probabilities(values):
            ruled_out = tails[loops & (values == 0)]
        # Other zeros stay among the probabilities, where they may clash with a repeat.
        kept = (values != 0) if weights is None else (values != 0) | ~loops
        tails, heads, loops = tails[kept], heads[kept], loops[kept]
        weights = None if weights is None else weights[kept]
    looped = np.zeros(size, np.bool_)
    looped[tails[loops]] = True
    added = _added_loops(looped, ruled_out, edges.is_matrix, rules)
    if added.size:
        tails, heads = np.append(tails, added), np.append(heads, added)
        weights = None if weights is None else np.append(weights, np.ones(added.size))
    if edges.is_matrix and directed and weights is not None:
        matrix = from_trusted(sparse.csr_array((weights, (tails, heads)), shape=(size, size)))
    else:
        matrix = from_edges(edges.labels, tails, heads, weights, directed=directed)
    if edges.weights is not None:
        check_entries(matrix, edges.labels)
    return Assembled(matrix, int(np.count_nonzero(looped)), column)


def check_last_edge(edges: Edges, spell: Spell, *, apart: bool = False) -> None:
    """Refuse a last edge with new names, if one is such as Total, or if its line stands apart."""
    ends = [end for end in (*edges.tails[-1:], *edges.heads[-1:]) if type(edges.labels[end]) is str]
    new = [edges.labels[i] for i in ends if i not in edges.tails[:-1] and i not in edges.heads[:-1]]
    if totals := [name for name in new if is_total(str(name))]:
        raise totals_error(f"is headed {totals[0]!r}", spell)
    if apart and len(new) == 2:
        raise totals_error(f"stands apart, and {listing(new)} are in no other edge", spell)


def self_loop_error(found: str, spell: Spell) -> InputError:
    return InputError(
        f"{found}, and self-loops change the answer. If every action reveals itself, pass "
        f"{spell('add_self_loops', True)}; to take it as written, {spell('add_self_loops', False)}"
    )


def _added_loops(looped: Mask, ruled_out: Indices, is_matrix: bool, rules: Rules) -> Indices:
    missing = ~looped
    if rules.add_self_loops is None:
        missing[slice(None) if is_matrix else ruled_out] = False
        if looped.size and not (looped.any() or missing.any()):
            raise self_loop_error("the matrix has no self-loop", rules.spell)
    elif not rules.add_self_loops:
        missing[:] = False
    return np.flatnonzero(missing).astype(np.int32)


def _is_directed(edges: Edges, rules: Rules) -> bool:
    if rules.directed is not None and edges.direction != "undirected":
        return rules.directed
    if edges.direction:
        return edges.direction == "directed"
    forward, backward = edges.tails < edges.heads, edges.tails > edges.heads
    if not (forward.any() and backward.any()):
        return False
    # Sorted, the two ways of a pair are neighbours that differ in their last bit alone.
    keys = np.minimum(edges.tails, edges.heads).astype(np.int64) << 32
    keys |= np.maximum(edges.tails, edges.heads) << 1 | backward
    keys = keys[forward | backward]
    keys.sort()
    steps = keys[1:] ^ keys[:-1]
    both, pairs = np.count_nonzero(steps == 1), np.count_nonzero(steps > 1) + 1
    if 0 < 2 * both < pairs:
        raise InputError(
            f"of {pairs:,} pairs, {both:,} come both ways and the rest one way, so the direction "
            f"is unclear. Pass {rules.spell('directed', True)} or {rules.spell('directed', False)}"
        )
    return bool(both)  # Where all come both ways, with equal values, the matrix is symmetric.


def _named(edges: Edges, rules: Rules) -> Hashable:
    """Find the column that the caller named."""
    if rules.weight not in edges.values:
        found = f"only {listing(list(edges.values), 20)}" if edges.values else "no values"
        raise InputError(f"weight={rules.weight!r} names nothing, as the edges have {found}")
    _check_probabilities(edges, rules.weight, rules.spell)
    return rules.weight


def _check_probabilities(edges: Edges, name: Hashable, spell: Spell) -> None:
    values = edges.values[name]
    if not _are_probabilities(values):
        k = int(((values >= 0) & (values <= 1)).argmin())
        tail, head = edges.labels[edges.tails[k]], edges.labels[edges.heads[k]]
        raise InputError(
            f"there is {'no number' if np.isnan(values[k]) else values[k]} on the edge from "
            f"{tail!r} to {head!r}, but probabilities under {name!r} must lie in [0, 1]; correct "
            f"it, or pass {spell('weight', False)} to take every edge as 1"
        )


def _obeyed_column(edges: Edges, rules: Rules) -> Hashable | None:
    """Find a column that is named as probabilities, or else a weight, whose zeros are no edges."""
    named = [name for name in edges.values if is_probability(name) and "%" not in str(name)]
    ignore = f"{rules.spell('weight', False)} to take every edge as 1"
    if len(named) == 1:
        if rules.probabilities:
            _check_probabilities(edges, named[0], rules.spell)
        return named[0]
    for name, values in edges.values.items():
        known = values[~np.isnan(values)]
        stated = mentions_probability(name)
        if stated and rules.probabilities and not _are_probabilities(known):
            _check_probabilities(edges, name, rules.spell)
        if not known.size or is_measure(name) or not _are_probabilities(known):
            continue
        fractions = rules.probabilities and (known % 1).any()
        # A bare list with one column of 0 and 1 may be a whole matrix, stacked.
        stacked = len(edges.values) == 1 and not (edges.direction or is_weight(name) or known.all())
        if fractions or stacked or (stated and not known.all()):
            use = "pass" if known.size == values.size else "give every edge one and pass"
            raise InputError(
                f"the edges' values under {name!r} all lie in [0, 1]. If they are probabilities, "
                f"{use} {rules.spell('weight', name)}; if not, {ignore}"
            )
    zeroed = [name for name, values in edges.values.items() if not values.all()]
    return next((name for name in zeroed if is_weight(name) or _is_stacked(edges, name)), None)


def _is_stacked(edges: Edges, name: Hashable) -> bool:
    """Whether one column has a value for every pair of four or more nodes, as a matrix does."""
    size = len(edges.labels)
    if len(edges.values) > 1 or edges.direction or is_measure(name) or size < 4:
        return False
    if edges.values[name][1:].all():  # Times start from 0.
        return False
    counts = size * (size - 1) // 2, size * (size + 1) // 2, size * (size - 1), size**2
    pairs = edges.tails.astype(np.int64) * size + edges.heads
    return pairs.size in counts and np.unique(pairs).size == pairs.size


def _are_probabilities(values: Vector) -> bool:
    return bool(((values >= 0) & (values <= 1)).all())
