"""The gradient method's inner loop, on a working set and from one anchor.

With steps ``tau`` and ``sigma``, the primal-dual hybrid gradient operator ``T`` is

    z' = max(0, z - tau * (c - G @ y))
    y' = max(0, y + sigma * (b - G.T @ (2 z' - z)))

and its fixed points are the optimal pairs. Halpern's step ``k`` goes to the reflection ``2 T - I``,
pulled back towards the anchor with weight ``1 / (k + 2)``. The loop holds only the change from the
anchor, which is small enough for single precision.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..compiled.bits import Nodes, signed
from ..compiled.jit import bare_kernel, step
from ..core.arrays import Adjacency, Indices, Mask, Vector

Singles: TypeAlias = NDArray[np.float32]


class Lines(NamedTuple):
    """Lines by ascending count of members in the working set, and the sums of their scales."""

    order: Indices
    lengths: Indices
    sums: Vector


class Layout(NamedTuple):
    """Lines in ascending length, interleaved four at a time so that four sums run side by side.

    Block ``n`` ends at ``ends[n]``. Short lines are padded with the position of a zero, just past
    the other side's last. A 0/1 matrix has no ``values``.
    """

    ends: Nodes
    indices: Nodes
    values: Singles


class Half(NamedTuple):
    """The actions or the nodes: ``image = max(floor, change + drift + steps * (matrix @ other))``.

    ``change``, ``image`` and ``reflected`` are overwritten.
    """

    layout: Layout
    floor: Singles
    drift: Singles
    steps: Singles
    change: Singles
    image: Singles
    reflected: Singles


def measure(matrix: Adjacency, lines: Mask, scale: Vector) -> Lines:
    """Sort these lines. The working set's members are those with a scale above 0."""
    kept = lines.nonzero()[0].astype(np.int32)
    lengths, sums = np.empty(kept.size, np.int32), np.empty(kept.size)
    _measure(matrix, kept, scale, lengths, sums)
    keys = lengths.astype(np.uint16) if lengths.max(initial=0) < 2**16 else lengths  # A radix sort.
    order = keys.argsort(kind="stable")
    return Lines(kept[order], lengths[order], sums[order])


def interleave(
    matrix: Adjacency, lines: Lines, members: Indices, width: int, binary: bool
) -> Layout:
    """Lay out these lines over these members, of ``width`` in all."""
    order, lengths, _ = lines
    position = np.full(width, members.size, np.uint32)
    position[members] = np.arange(members.size, dtype=np.uint32)
    longest = lengths[np.minimum(np.arange(3, order.size + 3, 4), order.size - 1)]
    ends = (4 * longest).cumsum(dtype=np.uint32)
    size = 4 * int(longest.sum())
    indices = np.full(size, members.size, np.uint32)
    layout = Layout(ends, indices, np.zeros(0 if binary else size, np.float32))
    _fill(matrix, order, lengths, position, members.size, layout)
    return layout


def anchored(layout: Layout, x: Vector, drift: Vector, steps: Vector) -> Half:
    """Set up one side at the anchor ``x``, from where it would move by ``drift``."""
    singles = [v.astype(np.float32) for v in (-x, drift, steps)]
    return Half(layout, *singles, *np.zeros((3, x.size + 4), np.float32))


@bare_kernel
def iterate(actions: Half, nodes: Half, first: int, count: int) -> float:
    """Take steps ``first`` onwards. Return the last one's squared length, in the steps' norm."""
    residual = 0.0
    for k in range(first, first + count):
        keep = np.float32((k + 1) / (k + 2))
        _multiply(actions.layout, nodes.change, actions.image)
        residual = _move(actions, keep)
        _multiply(nodes.layout, actions.reflected, nodes.image)
        residual -= _move(nodes, keep)  # The nodes' steps are negative.
    return residual


@step
def _multiply(layout: Layout, x: Singles, product: Singles) -> None:
    ends, indices, values = layout
    # Unsigned positions spare numba its test for negative ones.
    k, one, two, three, four = np.uint64(0), np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for n in range(ends.size):
        a = b = c = d = np.float32(0.0)
        end = np.uint64(ends[n])
        if values.size == 0:
            while k < end:
                a += x[indices[k]]
                b += x[indices[k + one]]
                c += x[indices[k + two]]
                d += x[indices[k + three]]
                k += four
        else:
            while k < end:
                a += values[k] * x[indices[k]]
                b += values[k + one] * x[indices[k + one]]
                c += values[k + two] * x[indices[k + two]]
                d += values[k + three] * x[indices[k + three]]
                k += four
        product[4 * n], product[4 * n + 1], product[4 * n + 2], product[4 * n + 3] = a, b, c, d


@step
def _move(half: Half, keep: np.float32) -> float:
    """Project, reflect and pull towards the anchor, given the product in ``image``."""
    _, floor, drift, steps, change, image, reflected = half
    residual = np.float32(0.0)
    for i in range(floor.size):
        x = change[i]
        free = x + drift[i] + steps[i] * image[i]
        projected = free if free > floor[i] else floor[i]
        move = projected - x
        image[i], reflected[i], change[i] = projected, projected + move, keep * (projected + move)
        residual += move * move / steps[i]
    return float(residual)


@bare_kernel
def _measure(
    matrix: Adjacency, lines: Indices, scale: Vector, lengths: Indices, sums: Vector
) -> None:
    indptr, indices, data = matrix
    for n in range(lines.size):
        length, total = 0, 0.0
        for k in range(np.uint32(indptr[lines[n]]), np.uint32(indptr[lines[n] + 1])):
            amount = scale[np.uint32(indices[k])]
            length += amount > 0.0
            total += data[k] * amount
        lengths[n], sums[n] = length, total


@bare_kernel
def _fill(
    matrix: Adjacency, lines: Indices, lengths: Indices, position: Nodes, zero: int, layout: Layout
) -> None:
    indptr, indices, data = matrix
    for n in range(lines.size):
        slot = n % 4 + (signed(layout.ends[n // 4 - 1]) if n >= 4 else 0)
        end, k = slot + 4 * signed(lengths[n]), signed(indptr[lines[n]])
        while slot < end:  # A member that is left out is overwritten by the next.
            member = position[np.uint32(indices[np.uint64(k)])]
            layout.indices[np.uint64(slot)] = member
            if layout.values.size:
                layout.values[np.uint64(slot)] = data[np.uint64(k)]
            slot += 4 * (member != zero)
            k += 1
