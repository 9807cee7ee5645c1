"""The gradient method: Halpern's iteration, restarted on a working set chosen afresh each time.

A restart measures each action's *slack* ``c - G @ y`` and each node's ``G.T @ z - b`` on the whole
core, so a line that was left out comes back once it is nearly violated. For any positive scales
``p`` and ``q``, the steps ``tau = p / (G @ q)`` and ``sigma = q / (G.T @ p)`` converge. They are
summed over the working set alone, which makes them longer, and the scales follow the iterates.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core.arrays import Adjacency, Mask, Vector
from . import halpern
from .bounds import Bracket, bracket
from .problem import Covering, Goal, Point, multiply, origin
from .scaling import rescale_keeping_ones

MAX_STEPS = 200_000

_BATCH = 16  # Steps between two looks at the residual and the clock.
_RESTART_DECAY = 0.2  # Restart when the residual has fallen to this share,
_RESTART_AGE = 0.36  # or when the anchor has served for this share of all earlier steps.
_NARROWING_GAP = 0.1  # Above this gap, every line is in the working set.
_STALL_FACTOR, _STALL_STEPS = 4, 4000  # The wait for the gap to halve, given the steps until then.


class _Side:
    """The actions with ``z``, or the nodes with ``y``. ``sign`` is 1 or -1 accordingly."""

    def __init__(self, matrix: Adjacency, limits: Vector, sign: float, typical: Vector) -> None:
        self.matrix, self.limits, self.sign, self.typical = matrix, limits, sign, typical
        self.x, self.scale = np.zeros(limits.size), typical
        self.slack = self.earlier_slack = sign * limits

    def move(self, lines: halpern.Lines, half: halpern.Half) -> None:
        change = half.image[: lines.order.size]
        self.x[lines.order] = np.where(change > half.floor, self.x[lines.order] + change, 0.0)

    def measure(self, other: Vector) -> None:
        self.earlier_slack = self.slack
        self.slack = self.sign * (self.limits - multiply(self.matrix, other))
        if used := np.count_nonzero(self.x):
            self.scale = self.x + (2.0 * (self.x / self.typical).sum() / used) * self.typical

    def working_set(self, gap: float) -> Mask:
        """The lines in use, and those whose slack is small or within two of its last moves."""
        if gap > _NARROWING_GAP:
            return np.ones(self.x.size, np.bool_)
        reach = 2.0 * np.abs(self.slack - self.earlier_slack) + math.sqrt(gap) * self.limits
        return (self.x > 0.0) | (self.slack <= reach)

    def error(self) -> float:
        """This side's part in the gap: slack on lines in use, and what violations would cost."""
        return float(np.maximum(self.x * self.slack, -self.scale * self.slack).sum())


class _Check(NamedTuple):
    """The true gap after some number of steps, and its ratio to the estimate then."""

    steps: int
    gap: float
    ratio: float


def solve(core: Covering, goal: Goal, max_steps: int = MAX_STEPS) -> Point:
    """Return the best feasible points found before the goal, a stall or the limit on steps."""
    scaled = rescale_keeping_ones(core)
    problem, settled = scaled.problem, goal.settled / scaled.unit
    actions, nodes = _sides(problem)
    binary = problem.reveals.data.min() == 1.0
    best = Bracket(*origin(problem), lower=0.0, upper=math.inf)
    tol = 0.99 * goal.tol  # The bounds of the whole problem are rounded once more.
    steps, gap = 0, 1.0
    check = halved = _Check(0, gap, 0.5)
    while True:
        decay = max(_RESTART_DECAY, 0.8 * tol / gap)  # The last run goes no further than it must.
        longest = min(int(_RESTART_AGE * steps) + 2 * _BATCH, max_steps - steps)
        steps += _run(actions, nodes, binary, gap, decay, longest, goal)
        spent = float((problem.costs * actions.x).sum()) + settled
        estimate = (actions.error() + nodes.error()) / max(spent, 1e-30) + 1e-18
        gap = check.ratio * estimate
        last = steps >= max_steps or goal.deadline.passed or not math.isfinite(gap)
        # A repair costs as much as dozens of steps, so the estimate stands in between checks.
        if last or gap <= max(tol, check.gap / 100) or steps >= 2 * check.steps + 1000:
            best = best.tightened(bracket(problem, Point(actions.x, nodes.x)))
            gap = (best.upper - best.lower) / (best.upper + settled)
            check = _Check(steps, gap, gap / estimate)
            halved = check if gap <= halved.gap / 2 else halved
            if goal.progress is not None:
                goal.progress(*(scaled.unit * (x + settled) for x in (best.lower, best.upper)))
            if last or gap <= tol or steps > _STALL_FACTOR * halved.steps + _STALL_STEPS:
                return scaled.restore(Point(best.cover, best.packing))


def _sides(problem: Covering) -> tuple[_Side, _Side]:
    """A node's typical value is its price. An action's is what the dearest of its nodes buys."""
    reveals, revealers, costs, demand = problem
    with np.errstate(divide="ignore", over="ignore"):  # An entry may have underflowed.
        quotes = costs[revealers.indices] / revealers.data
    prices = np.minimum.reduceat(quotes, revealers.indptr[:-1])
    dearest = np.maximum.reduceat((prices * demand)[reveals.indices], reveals.indptr[:-1])
    amounts = np.maximum(dearest, 1e-12) / costs
    return _Side(reveals, costs, 1.0, amounts), _Side(revealers, demand, -1.0, prices)


def _run(
    actions: _Side, nodes: _Side, binary: bool, gap: float, decay: float, longest: int, goal: Goal
) -> int:
    """Iterate until the next restart, move the anchor there, and return the number of steps."""
    played, wanted = actions.working_set(gap), nodes.working_set(gap)
    rows = halpern.measure(actions.matrix, played, nodes.scale * wanted)
    columns = halpern.measure(nodes.matrix, wanted, actions.scale * played)
    primal = _anchored(actions, rows, columns, wanted.size, binary)
    dual = _anchored(nodes, columns, rows, played.size, binary)
    target, steps = decay**2 * halpern.iterate(primal, dual, 0, 1), 1
    while steps < longest and not goal.deadline.passed:
        residual = halpern.iterate(primal, dual, steps, _BATCH)
        steps += _BATCH
        if residual <= target:
            break
    actions.move(rows, primal)
    nodes.move(columns, dual)
    actions.measure(nodes.x)
    nodes.measure(actions.x)
    return steps


def _anchored(
    side: _Side, lines: halpern.Lines, members: halpern.Lines, width: int, binary: bool
) -> halpern.Half:
    layout = halpern.interleave(side.matrix, lines, members.order, width, binary)
    # A line may have no member in the working set.
    step = side.scale[lines.order] / np.maximum(lines.sums, 0.05 * side.limits[lines.order] + 1e-15)
    return halpern.anchored(
        layout, side.x[lines.order], -step * side.slack[lines.order], side.sign * step
    )
