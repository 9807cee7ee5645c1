"""The table of quantities, which `verify`, `analyze`, saved results and the commands all read."""

from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any, NamedTuple

import graphopt

from ..core.constraints import KEYWORDS
from ..core.errors import InputError
from ..core.graph import GraphLike
from ..core.scalars import choice
from .certificates import Proof, prove_cover, prove_dec, prove_ratio, prove_theta
from .witnesses import (
    prove_acyclic,
    prove_coverage,
    prove_dominating,
    prove_exploration,
    prove_independent,
    prove_weakly_dominating,
)


class Quantity(NamedTuple):
    result: str  # The public name of its class, which may load only when it is needed.
    prove: Callable[..., Proof]
    arguments: tuple[str, ...] = ()  # With the graph, these define the problem.
    tol: float = 1e-6  # The relative gap that is optimal, unless `tol` is an argument and given.
    packing: bool = False  # It bounds how many nodes fit together, so self-loops do not matter.

    @property
    def maximises(self) -> bool:
        return self.packing or "budget" in self.arguments

    @property
    def uses_probabilities(self) -> bool:
        """Whether it matters how likely an edge is, and not only that it is there."""
        return not self.packing and self.result != "NodeSetResult"


# By a result's `quantity`. `analyze` keeps this order, which has the quick ones first.
QUANTITIES = {
    "dec": Quantity("DecResult", prove_dec, ("losses", "rewards", "gamma", "tol", *KEYWORDS)),
    "weak_domination_number": Quantity("NodeSetResult", prove_weakly_dominating),
    "fractional_domination": Quantity("DominationResult", prove_cover, ("costs", "targets", "tol")),
    "domination_number": Quantity("NodeSetResult", prove_dominating, ("costs", "targets")),
    "max_coverage": Quantity("NodeSetResult", prove_coverage, ("budget", "costs", "values")),
    "independence_number": Quantity("NodeSetResult", prove_independent, ("weights",), packing=True),
    "acyclic_number": Quantity("NodeSetResult", prove_acyclic, packing=True),
    "lovasz_theta": Quantity("ThetaResult", prove_theta, ("tol",), tol=1e-4, packing=True),
    "information_ratio": Quantity("InformationRatioResult", prove_ratio, ("regrets", "gains")),
    "exploration_set": Quantity(
        "ExplorationSet", prove_exploration, ("gaps", "candidates", "gamma", "costs")
    ),
}


_NEEDED = {
    "dec": ("gamma",),
    "max_coverage": ("budget",),
    "information_ratio": ("regrets", "gains"),
    "exploration_set": ("gaps",),
}


def require_arguments(name: str, problem: dict[str, Any]) -> None:
    """Refuse a problem that lacks an argument for which there is no default."""
    if missing := [key for key in _NEEDED.get(name, ()) if key not in problem]:
        raise InputError(f"give the {' and the '.join(missing)} of this problem of {name}")


def quantity_of(result: Any) -> str:
    """Return the name of the entry that a result answers."""
    name = getattr(result, "quantity", "exploration_set")
    if is_dataclass(result):
        kind = QUANTITIES[choice(name, "quantity", QUANTITIES)].result
        if isinstance(result, getattr(graphopt, kind)):
            return str(name)
    raise InputError(f"result must be one answer of a solver or of load_result, not {result!r:.60}")


def solve(name: str, graph: GraphLike, problem: dict[str, Any], time_limit: float | None) -> Any:
    """Return our own answer to a problem, with the bounds that were reached."""
    if name == "dec":
        return graphopt.minimize_dec(graph, **problem, time_limit=time_limit, check=False)
    if name == "information_ratio":
        return graphopt.minimize_information_ratio(graph, **problem)
    if name == "exploration_set":
        return graphopt.exploration_set(graph, **problem, method="exact", time_limit=time_limit)
    return getattr(graphopt, name)(graph, **problem, time_limit=time_limit)
