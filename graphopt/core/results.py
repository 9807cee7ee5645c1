"""What the solvers return."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Literal

from . import display
from .arrays import Indices, Matrix, Vector


class Status(StrEnum):
    """How far the bounds got. Only bounds that meet make an answer optimal."""

    OPTIMAL = "optimal"
    TIME_LIMIT = "time_limit"
    INACCURATE = "inaccurate"


@dataclass(frozen=True, eq=False)
class Result(display.Displayed):
    """The value of a returned point, and bounds that enclose the optimum."""

    value: float
    lower_bound: float
    upper_bound: float
    status: Status

    def _repr_html_(self) -> str:
        return display.result_html(self)


@dataclass(frozen=True)
class IndependenceProof:
    """A proof that no independent set has more than ``bound`` nodes, which `verify` checks.

    Attributes
    ----------
    stopped_by
        ``"time_limit"`` or ``"size_limit"`` if the bound is above the set that was found.
    labels, steps
        Each step is a rule's name and its arguments. It gives nodes by position in ``labels``.
    """

    bound: int
    stopped_by: str | None
    labels: tuple[Hashable, ...] = field(repr=False)
    steps: tuple[tuple[Any, ...], ...] = field(repr=False)
    format_version: Literal[1] = field(default=1, repr=False)


@dataclass(frozen=True, eq=False)
class NodeSetResult(Result):
    """The answer to an integer problem, whose witness is a set of nodes.

    The witness proves one bound. Without a ``proof``, the other rests on the search. The value and
    the bounds are of type ``int``, unless the problem had weights or costs. Then they are floats,
    and optimal means that they are within 1e-6 in proportion, or as close as the solver says.

    Attributes
    ----------
    quantity
        The name of the function that computed it, such as ``"independence_number"``.
    nodes, indices
        The witness, by label and by ascending position.
    proof
        That of the upper bound, if `independence_number` was asked for one.
    """

    quantity: str
    nodes: tuple[Hashable, ...]
    indices: Indices = field(repr=False)
    proof: IndependenceProof | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class DominationResult(Result):
    """The answer to the fractional domination LP. Vectors follow ``labels``.

    Attributes
    ----------
    weights
        A feasible cover, which proves ``upper_bound``.
    dual
        A feasible packing, zero outside the targets, which proves ``lower_bound``.
    """

    quantity: ClassVar[str] = "fractional_domination"
    weights: Vector
    dual: Vector = field(repr=False)
    labels: tuple[Hashable, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class ThetaResult(Result):
    """The Lovász number. Both matrices are symmetric, and their rows follow ``labels``.

    Attributes
    ----------
    primal
        Positive semidefinite, of trace 1, and 0 on every edge. Its sum proves ``lower_bound``.
    dual
        1 on the diagonal and on every pair with no edge. Its largest eigenvalue is ``value``, and
        proves ``upper_bound``, which bounds the independence number too.
    """

    quantity: ClassVar[str] = "lovasz_theta"
    primal: Matrix = field(repr=False)
    dual: Matrix = field(repr=False)
    labels: tuple[Hashable, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class InformationRatioResult(Result):
    """The least information ratio. Vectors follow ``labels``.

    Attributes
    ----------
    probabilities
        The distribution to play, on one or two actions, which proves ``upper_bound``.
    dual
        The multiplier that proves ``lower_bound``.
    """

    quantity: ClassVar[str] = "information_ratio"
    probabilities: Vector
    dual: float
    labels: tuple[Hashable, ...] = field(repr=False)


@dataclass(frozen=True)
class Attempt:
    """One run of one solver on the convex program.

    Attributes
    ----------
    status
        The solver's own word, which is never taken as evidence.
    gap
        The true gap of its answer, ``(upper - lower) / max(upper, 1 / gamma)``, or infinity.
    """

    solver: str
    status: str
    gap: float
    iterations: int
    seconds: float


@dataclass(frozen=True, eq=False)
class DecResult(Result):
    """The answer to the convex program. Vectors follow ``labels``.

    Attributes
    ----------
    probabilities
        The distribution to play, which proves ``upper_bound``.
    dual
        The rows ``q``, ``alpha`` and ``beta`` of the dual point, which proves ``lower_bound``.
    solver
        The solver that found ``probabilities``.
    attempts
        Every run of every solver, in order.
    prices
        Under constraints, an array for each keyword that was given: how fast the optimum rises as
        a limit is tightened. ``at_least``, ``at_most`` and ``min_seen`` have a price for each node.
        ``constraints`` has one for each row, negative where the lower side binds. They are part of
        the dual point.
    """

    quantity: ClassVar[str] = "dec"
    probabilities: Vector
    dual: Matrix = field(repr=False)
    labels: tuple[Hashable, ...] = field(repr=False)
    solver: str
    attempts: tuple[Attempt, ...] = field(repr=False)
    prices: dict[str, Vector] | None = field(default=None, repr=False)
