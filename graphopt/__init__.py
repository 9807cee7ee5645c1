"""Certified solvers for bandits with feedback graphs.

Every answer comes with a lower and an upper bound, and is called optimal only when they meet.
The names in ``__all__`` are the public API; the modules behind them are not.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from . import families
from .core.errors import InputError, InputWarning, SolveError
from .core.graph import FeedbackGraph
from .core.results import (
    Attempt,
    DecResult,
    DominationResult,
    InformationRatioResult,
    NodeSetResult,
    Result,
    Status,
    ThetaResult,
)

__version__ = "0.1.0"

# Pickles name a class by its module, and those of release 0.1.0 use these names.
for _name in ("arrays", "errors", "graph", "results"):
    sys.modules[f"{__name__}.{_name}"] = sys.modules[f"{__name__}.core.{_name}"]

# A solver loads on first use, so that a command pays only for the one that it runs.
_HOMES = {
    "Analysis": "analysis.summary",
    "analyze": "analysis.summary",
    "StackedDecResult": "dec",
    "minimize_dec": "dec",
    "minimize_dec_batch": "dec",
    "fractional_domination": "domination",
    "ExplorationSet": "exploration.sets",
    "exploration_set": "exploration.sets",
    "exploration_sets": "exploration.sets",
    "inverse_gap_weights": "exploration.weights",
    "minimize_information_ratio": "exploration.information",
    "read_graph": "formats",
    "read_graphs": "formats",
    "Table": "formats",
    "read_table": "formats",
    "independence_number": "independence",
    "acyclic_number": "independence.acyclic_number",
    "lovasz_theta": "independence.theta",
    "domination_number": "domination",
    "weak_domination_number": "domination",
    "Observability": "domination.observability",
    "observability": "domination.observability",
    "load_result": "formats.saved",
    "save_result": "formats.saved",
    "Verification": "analysis.verification",
    "verify": "analysis.verification",
    "warm_up": "warming",
}

__all__ = [
    "Analysis",
    "Attempt",
    "DecResult",
    "DominationResult",
    "ExplorationSet",
    "FeedbackGraph",
    "InformationRatioResult",
    "InputError",
    "InputWarning",
    "NodeSetResult",
    "Observability",
    "Result",
    "SolveError",
    "StackedDecResult",
    "Status",
    "Table",
    "ThetaResult",
    "Verification",
    "acyclic_number",
    "analyze",
    "domination_number",
    "exploration_set",
    "exploration_sets",
    "families",
    "fractional_domination",
    "independence_number",
    "inverse_gap_weights",
    "load_result",
    "lovasz_theta",
    "minimize_dec",
    "minimize_dec_batch",
    "minimize_information_ratio",
    "observability",
    "read_graph",
    "read_graphs",
    "read_table",
    "save_result",
    "verify",
    "warm_up",
    "weak_domination_number",
]

if TYPE_CHECKING:
    from .analysis.summary import Analysis, analyze
    from .analysis.verification import Verification, verify
    from .dec import StackedDecResult, minimize_dec, minimize_dec_batch
    from .domination import domination_number, fractional_domination, weak_domination_number
    from .domination.observability import Observability, observability
    from .exploration.information import minimize_information_ratio
    from .exploration.sets import ExplorationSet, exploration_set, exploration_sets
    from .exploration.weights import inverse_gap_weights
    from .formats import Table, read_graph, read_graphs, read_table
    from .formats.saved import load_result, save_result
    from .independence import independence_number
    from .independence.acyclic_number import acyclic_number
    from .independence.theta import lovasz_theta
    from .warming import warm_up
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'graphopt' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
