"""From the caller's constraints to the kernels' rows, and from their multipliers to prices."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Adjacency, Indices, Matrix, Vector
from ..core.constraints import Constraints, rows_matrix
from ..core.matrices import to_scipy, transposed
from . import rows
from .vectors import rounding

FEW = 64  # So many general rows may each cost the sparse factor a dense column.


class Group(NamedTuple):
    """Some rows of one keyword, times `sign`. The keyword `fixed` is a floor equal to its cap."""

    keyword: str
    chosen: NDArray[np.intp]
    sign: float
    equal: bool
    source: Adjacency | None  # None is the identity.
    sides: Vector


@dataclass(frozen=True, slots=True)
class Limits:
    """The constraints of a problem, laid out as in `rows`."""

    given: Constraints
    groups: list[Group]
    A: Adjacency
    b: Vector
    inequalities: int
    banned: Indices
    pattern: Indices

    def numbers(self) -> Vector:
        """Return fresh memory for one run."""
        numbers = np.zeros(self.A.data.size + rows.TABLE * (self.b.size + 1))
        numbers[: self.A.data.size] = self.A.data
        self.part(numbers, rows.B)[:] = self.b
        return numbers

    def part(self, numbers: Vector, row: int) -> Vector:
        start = self.A.data.size + row * (self.b.size + 1)
        return numbers[start : start + self.b.size]


def memory(limits: Limits | None) -> tuple[Indices, Vector]:
    """Return the two arrays that a kernel takes for the constraints, if any."""
    if limits is None:
        return rows.NO_PATTERN, rows.NO_NUMBERS
    return limits.pattern, limits.numbers()


def lay_out(G: Adjacency, given: Constraints) -> Limits:
    """Stack the rows, inequalities first, and leave out those that every distribution meets."""
    groups = [group for group in _groups(G, given) if group.chosen.size]
    nothing = np.zeros(0, np.int32)
    banned = nothing if given.at_most is None else (given.at_most == 0.0).nonzero()[0]
    parts = [(np.zeros(1, np.int32), nothing, np.zeros(0), np.zeros(0)), *map(_select, groups)]
    lengths, indices, data, b = map(np.concatenate, zip(*parts, strict=True))
    A = Adjacency(lengths.cumsum(dtype=np.int32), indices.astype(np.int32), data)
    inequalities = sum(group.chosen.size for group in groups if not group.equal)
    general = sum(group.chosen.size for group in groups if group.keyword == "constraints")
    first = sum(g.chosen.size for g in groups if not g.equal and g.keyword != "constraints")
    head = [b.size, inequalities, first if general <= FEW else b.size, banned.size]
    pattern = np.concatenate([head, A.indptr, A.indices, banned], dtype=np.int32)
    return Limits(given, groups, A, b, inequalities, banned.astype(np.int32), pattern)


def _groups(G: Adjacency, given: Constraints) -> Iterator[Group]:
    low, high, seen, general = given
    free: Any = True if low is None or high is None else low != high
    if low is not None:
        yield Group("at_least", ((low > 0.0) & free).nonzero()[0], -1.0, False, None, low)
    if high is not None:
        chosen = ((high > 0.0) & (high < 1.0) & free).nonzero()[0]
        yield Group("at_most", chosen, 1.0, False, None, high)
    if seen is not None:
        yield Group("min_seen", seen.nonzero()[0], -1.0, False, transposed(G), seen)
    if general is not None:
        A, lower, upper = general
        wide = lower < upper
        yield Group("constraints", (wide & (upper < math.inf)).nonzero()[0], 1.0, False, A, upper)
        yield Group("constraints", (wide & (lower > -math.inf)).nonzero()[0], -1.0, False, A, lower)
        yield Group("constraints", (~wide).nonzero()[0], 1.0, True, A, upper)
    if low is not None and high is not None:
        yield Group("fixed", (~free & (low > 0.0)).nonzero()[0], 1.0, True, None, high)


def _select(group: Group) -> tuple[Any, Any, Vector, Vector]:
    """Return the lengths, indices, data and right-hand sides of a group's rows."""
    chosen, b = group.chosen, group.sign * group.sides[group.chosen]
    if group.source is None:
        return np.ones(chosen.size, np.int32), chosen, np.full(chosen.size, group.sign), b
    indptr, indices, data = group.source
    lengths = indptr[1:] - indptr[:-1]
    if chosen.size < lengths.size:
        kept = np.zeros(lengths.size, np.bool_)
        kept[chosen] = True
        kept = kept.repeat(lengths)
        lengths, indices, data = lengths[chosen], indices[kept], data[kept]
    return lengths, indices, group.sign * data, b


def by_keyword(limits: Limits, y: Vector) -> dict[str, Vector]:
    """Sort the rows' multipliers into an array for each keyword that was given."""
    *by_node, general = limits.given
    names = zip(limits.given._fields, by_node, strict=False)
    prices = {name: np.zeros(values.size) for name, values in names if values is not None}
    if general is not None:
        prices["constraints"] = np.zeros(general.lower.size)
    start = 0
    for keyword, chosen, sign, *_ in limits.groups:
        part, start = y[start : start + chosen.size], start + chosen.size
        if keyword == "fixed":
            prices["at_most"][chosen] = np.maximum(part, 0.0)
            prices["at_least"][chosen] = np.maximum(-part, 0.0)
        else:
            prices[keyword][chosen] += sign * part if keyword == "constraints" else part
    return prices


def by_row(limits: Limits, prices: dict[str, Vector]) -> Vector:
    """Undo `by_keyword`. Of a row's two sides, the one that does not bind comes out negative."""
    parts = [np.zeros(0)]
    for keyword, chosen, sign, *_ in limits.groups:
        if keyword == "fixed":
            parts.append(prices["at_most"][chosen] - prices["at_least"][chosen])
        else:
            parts.append(prices[keyword][chosen] * (sign if keyword == "constraints" else 1.0))
    return np.concatenate(parts)


def ban_prices(G: Adjacency, c: Vector, limits: Limits, dual: Matrix, y: Vector) -> Vector:
    """Return the least multipliers at which no banned action gives the lower bound's minimum."""
    (q, alpha, beta), A = dual, rows_matrix(limits.A, c.size)
    not_q = np.where(q > 0.5, q[q <= 0.5].sum(), 1.0 - q)
    load = to_scipy(G) @ (not_q * alpha**2 + q * beta**2)
    terms = np.array([c, A.T @ y, 2.0 * not_q * alpha, -2.0 * q * beta, -load])
    r, sizes = terms.sum(axis=0), abs(terms).sum(axis=0) + abs(A).T @ abs(y)
    least = np.delete(r, limits.banned).min()
    needed = (
        least - r + 4.0 * rounding(c.size + y.size) * (sizes + abs(least) + abs(limits.b) @ abs(y))
    )
    return np.asarray(np.maximum(needed[limits.banned], 0.0))
