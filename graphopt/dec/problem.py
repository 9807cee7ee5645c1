"""An instance of the convex program, validated once, and a back end's answer to it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..compiled.jit import bare_kernel, brief_kernel
from ..compiled.packs import padded
from ..core.array_checks import real_array
from ..core.arrays import Adjacency, Matrix, Vector
from ..core.constraints import checked_constraints
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph, per_graph, rows
from ..core.results import DecResult
from ..core.scalars import Progress, listener, positive
from ..core.vectors import VectorLike, require_revealed, shuffled, vector
from .array_graphs import compressed, numbered_nodes
from .bounds import certify
from .limits import Limits, lay_out, memory
from .rows import BEST_Y, Y
from .vectors import rounding

MAX_ACTIONS = 2_000_000  # Each million of a sparse network takes about 1.5 GiB.
LEAST_GAMMA = 1e-200  # Under this, 1 / gamma times the objective may overflow.
NO_TIME = "out of time"  # The status of a back end whose next step would not have ended in time.

Keywords: TypeAlias = tuple[Any, Any, Any, Any]  # at_least, at_most, min_seen and constraints

_FLOAT = np.dtype(np.float64)


@dataclass(slots=True)  # Not frozen, which would add a tenth to a small solve.
class Problem:
    """The program in the scaled units of `bounds`."""

    G: Adjacency
    c: Vector
    gamma: float
    tol: float
    labels: tuple[Hashable, ...]
    guess: tuple[Vector, Vector] | None  # p and q from an earlier result
    report: Progress  # A back end calls this with its bounds between steps.
    limits: Limits | None = None


@dataclass(slots=True)
class Candidate:
    """A primal and a dual point, with the bounds that they were found to give, in scaled units."""

    value: float
    lower: float
    upper: float
    p: Vector
    dual: Matrix
    status: str  # the solver's own word
    iterations: int
    numbers: Vector  # The memory of the run's constraints, which has its best y.


def pose(
    source: GraphLike,
    losses: VectorLike | None,
    rewards: VectorLike | None,
    gamma: float,
    tol: float,
    warm_start: DecResult | None = None,
    progress: Progress | None = None,
    limits: Keywords | None = None,
) -> Problem:
    """Validate the arguments of `minimize_dec`."""
    if type(source) is np.ndarray and (G := compressed(source, 2)) is not None:
        graph = numbered_nodes(len(source))
        labels = graph.labels
    else:
        graph = as_graph(source)
        G, labels = admit(graph)
    gamma = positive(gamma, "gamma")
    if losses is not None and rewards is None:
        values, name, scale = losses, "losses", gamma
    elif rewards is not None and losses is None:
        values, name, scale = rewards, "rewards", -gamma
    else:
        given = "neither was" if losses is None else "both were"
        raise InputError(f"give either losses or rewards; {given} given")
    # An array of the right kind needs only the kernel's check that it is finite.
    if (
        type(values) is np.ndarray
        and values.dtype is _FLOAT
        and values.shape == (len(labels),)
        and not shuffled(graph)
    ):
        c = values.copy()
    else:
        c = vector(graph, values, name)
    if not _scale_gaps(c, scale) or gamma < LEAST_GAMMA:
        vector(graph, values, name)  # Raises if a value is NaN or infinite.
        raise InputError(
            f"gamma={gamma:g} takes the program out of floating-point range: it must be at least "
            f"{LEAST_GAMMA:g}, and gamma times the spread of the losses must be finite"
        )
    guess = None
    if warm_start is not None:
        p, dual = warm_points(warm_start, labels, "warm_start")
        guess = p, dual[0]
    report = unheard if progress is None else _closing(listener(progress), gamma)
    laid = None if limits is None else constrain(graph, G, limits)
    return Problem(G, c, gamma, positive(tol, "tol"), labels, guess, report, laid)


def constrain(graph: FeedbackGraph, G: Adjacency, keywords: Keywords) -> Limits | None:
    """Validate the constraints, and lay them out if there are any."""
    given = checked_constraints(graph, *keywords)
    return None if all(part is None for part in given) else lay_out(G, given)


def unheard(lower: float, upper: float) -> None:
    """Take the bounds of a solve that nobody follows."""


def _closing(progress: Progress, gamma: float) -> Progress:
    """Pass bounds on in the caller's units. Those of a later attempt never widen them."""
    low, high = 0.0, math.inf

    def report(lower: float, upper: float) -> None:
        nonlocal low, high
        low, high = max(low, lower), min(high, upper)
        progress(low / gamma, high / gamma)

    return report


def judge(problem: Problem, p: Vector, dual: Matrix, y: Vector | None = None) -> Candidate:
    """Recompute the bounds of any p and any dual point, once each is moved to where it must lie."""
    limits, padding = problem.limits, np.zeros((12, padded(problem.c.size)))
    work, (pattern, numbers) = padding[:, : problem.c.size], memory(limits)
    work[0], work[1:4], work[4] = p, dual, problem.c
    np.maximum(work[:2], 0.0, out=work[:2])
    if limits is not None and y is not None:
        y = np.where(np.arange(y.size) < limits.inequalities, np.maximum(y, 0.0), y)
        limits.part(numbers, Y)[:] = limits.part(numbers, BEST_Y)[:] = y
    value, lower, upper = certify(*problem.G, pattern, numbers, padding, rounding(problem.c.size))
    return Candidate(value, lower, upper, work[0].copy(), work[1:4].copy(), "", 0, numbers)


def unpriced(problem: Problem, p: Vector) -> Candidate:
    """Judge a distribution beside the dual point that proves the lower bound 0."""
    dual = np.zeros((3, problem.c.size))
    dual[0, problem.c.argmin()] = 1.0
    return judge(problem, p, dual)


@per_graph
def admit(graph: FeedbackGraph) -> tuple[Adjacency, tuple[Hashable, ...]]:
    if len(graph) > MAX_ACTIONS:
        raise InputError(
            f"graph has {len(graph):,} actions, and the convex program takes at most "
            f"{MAX_ACTIONS:,}; exploration_set and fractional_domination take larger graphs"
        )
    require_revealed(graph)
    return rows(graph), graph.labels


@brief_kernel
def _scale_gaps(x: Vector, scale: float) -> bool:
    """Turn losses (or, if scale < 0, rewards) into c, in place. Say whether c is finite."""
    best, finite = x[0], True
    for i in range(x.size):
        if x[i] < best if scale > 0.0 else x[i] > best:
            best = x[i]
    for i in range(x.size):
        x[i] = abs((x[i] - best) * scale)
        finite &= x[i] < math.inf
    return finite


@bare_kernel
def scale_rows(rows: Matrix, scales: Vector) -> int:
    """Turn each row into its c, as `pose` does. Return how many come before the first at fault."""
    for i in range(scales.size):
        if not (_scale_gaps(rows[i], scales[i]) and abs(scales[i]) >= LEAST_GAMMA):
            return i
    return scales.size


def warm_points(
    result: DecResult, labels: tuple[Hashable, ...], name: str
) -> tuple[Vector, Matrix]:
    """Return the p and the dual point of a result for these nodes."""
    if not isinstance(result, DecResult):
        raise InputError(f"{name} must be a result of minimize_dec, not {result!r:.60}")
    if result.labels is not labels and result.labels != labels:
        raise InputError(
            f"{name} belongs to a graph with other nodes, or the same in another order; "
            "pass a result for this graph"
        )
    size = len(labels)
    p, dual = (real_array(part, name) for part in (result.probabilities, result.dual))
    if p.shape != (size,) or dual.shape != (3, size):
        raise InputError(f"{name} has vectors of the wrong length; pass a result for this graph")
    return p, dual
