"""Contextual bandit policies for feedback graphs, and fair comparisons between them.

The names in ``__all__`` are the public API; the modules behind them are not.
"""

from .adacb import FALCON, AdaCB, AdaCBG
from .baselines import Greedy, LinUCB, Thompson, Uniform
from .environment import Environment, Instance, Rounds
from .finite import FiniteClass, FiniteLinearClass
from .oracle import Oracle
from .policy import Decision, Policy
from .regressor import Regressor
from .report import write_report
from .results import Results
from .ridge import JointRidge, Ridge
from .runner import compare
from .squarecb import SquareCB, SquareCBG

__all__ = [
    "FALCON",
    "AdaCB",
    "AdaCBG",
    "Decision",
    "Environment",
    "FiniteClass",
    "FiniteLinearClass",
    "Greedy",
    "Instance",
    "JointRidge",
    "LinUCB",
    "Oracle",
    "Policy",
    "Regressor",
    "Results",
    "Ridge",
    "Rounds",
    "SquareCB",
    "SquareCBG",
    "Thompson",
    "Uniform",
    "compare",
    "write_report",
]
