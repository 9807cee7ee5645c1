"""Primal-dual hybrid gradient, for cores too large to factorise.

With steps of one over the degree, ``tau = 1 / (G @ 1)`` and ``sigma = 1 / (G.T @ 1)``, ``T`` is

    z' = max(0, z - tau * (c - G @ y))
    y' = max(0, y + sigma * (b - G.T @ (2 z' - z)))

Its fixed points are the optimal pairs. The iteration is Halpern's on the reflection ``2 T - I``:
step ``k`` pulls back towards an anchor with weight ``1 / (k + 2)``, and each restart moves the
anchor to the latest point.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..compiled.jit import kernel
from ..core.arrays import Adjacency, Vector
from ..core.deadline import Deadline
from .bounds import Bracket, bracket
from .problem import Covering, Point, multiply, origin

_FIRST_CHECK = 16
_CHECK_GROWTH = 1.2  # A repair costs several iterations, so checks thin out.
_RESTART_DECAY = 0.2  # Restart when the residual has fallen to this share,
_RESTART_AGE = 0.36  # or when the anchor has served for this share of all iterations.


def solve(problem: Covering, deadline: Deadline, iterations: float = math.inf) -> Point:
    """Return the best feasible points found before the bounds meet or either limit comes."""
    best = Bracket(*origin(problem), lower=0.0, upper=math.inf)
    check = float(_FIRST_CHECK)
    for count, point in enumerate(_iterates(problem), start=1):
        last = count >= iterations or deadline.passed
        if last or count >= check:
            best = best.tightened(bracket(problem, point))
            if last or best.closed:
                break
            check = count * _CHECK_GROWTH + _FIRST_CHECK
    return Point(best.cover, best.packing)


def _iterates(problem: Covering) -> Iterator[Point]:
    """Yield ``T`` of each iterate, in arrays that the next step overwrites."""
    reveals, revealers, costs, demand = problem
    # An action whose entries all underflowed has no degree.
    tau = 1.0 / np.maximum(multiply(reveals, np.ones(demand.size)), 1e-9)
    sigma = 1.0 / multiply(revealers, np.ones(costs.size))
    (z, y), anchor, image = origin(problem), origin(problem), origin(problem)
    z_reflected, y_reflected = origin(problem)
    descent = -tau
    total = age = 0
    first_residual = math.inf
    while True:
        residual = _half_step(reveals, costs, descent, y, z, image.cover, z_reflected)
        residual += _half_step(revealers, demand, sigma, z_reflected, y, image.packing, y_reflected)
        yield image
        total, age = total + 1, age + 1
        if age == 1:
            first_residual = residual
        if residual <= _RESTART_DECAY**2 * first_residual or age >= _RESTART_AGE * total + 8:
            z[:], y[:] = anchor.cover[:], anchor.packing[:] = image
            age = 0
        else:
            _blend(z_reflected, anchor.cover, 1.0 / (age + 1), z)
            _blend(y_reflected, anchor.packing, 1.0 / (age + 1), y)


@kernel
def _half_step(
    matrix: Adjacency,
    goal: Vector,
    step: Vector,
    other: Vector,
    x: Vector,
    image: Vector,
    reflected: Vector,
) -> float:
    """Write ``max(0, x + step * (goal - matrix @ other))`` and ``x``'s reflection in it.

    Returns the squared length of the move, in the norm of the steps.
    """
    indptr, indices, data = matrix
    moved = 0.0
    for i in range(x.size):
        total = 0.0
        for k in range(np.uint32(indptr[i]), np.uint32(indptr[i + 1])):
            total += data[k] * other[np.uint32(indices[k])]
        image[i] = max(0.0, x[i] + step[i] * (goal[i] - total))
        reflected[i] = 2.0 * image[i] - x[i]
        moved += (image[i] - x[i]) ** 2 / abs(step[i])
    return moved


@kernel
def _blend(point: Vector, anchor: Vector, pull: float, x: Vector) -> None:
    for i in range(x.size):
        x[i] = point[i] + pull * (anchor[i] - point[i])
