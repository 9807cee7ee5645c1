"""Contextual bandit policies for feedback graphs, and fair comparisons between them.

The names in ``__all__`` are the public API; the modules behind them are not.
"""

import sys

from .environments.environment import Environment, GraphRounds, Instance, Rounds
from .experiments.runner import compare
from .oracles.finite import FiniteClass, FiniteLinearClass
from .oracles.oracle import Oracle
from .oracles.predictor import Predictor
from .oracles.regressor import Regressor
from .oracles.ridge import JointRidge, Ridge
from .policies.adacb import FALCON, AdaCB, AdaCBG
from .policies.baselines import Greedy, LinUCB, Thompson, Uniform
from .policies.exponential import FTRL, Exp3G
from .policies.ids import IDS
from .policies.policy import Decision, Policy
from .policies.squarecb import SquareCB, SquareCBG
from .policies.ucb import UCBN
from .policies.unknown import SquareCBUG, UnknownGraph
from .report.results import Results
from .report.writing import write_report
from .serving.agent import Agent, Choice
from .serving.evaluation import Evaluation, evaluate
from .serving.saving import load_policy, save_policy

# Pickles name a class by its module, and those of release 0.1.0 name no folder.
for _module in (
    *(f"policies.{name}" for name in ("adacb", "baselines", "epochs", "policy", "squarecb")),
    *(f"oracles.{name}" for name in ("finite", "regressor", "ridge")),
    *(f"environments.{name}" for name in ("environment", "needles")),
):
    sys.modules[f"{__name__}.{_module.partition('.')[2]}"] = sys.modules[f"{__name__}.{_module}"]

__all__ = [
    "FALCON",
    "FTRL",
    "IDS",
    "UCBN",
    "AdaCB",
    "AdaCBG",
    "Agent",
    "Choice",
    "Decision",
    "Environment",
    "Evaluation",
    "Exp3G",
    "FiniteClass",
    "FiniteLinearClass",
    "GraphRounds",
    "Greedy",
    "Instance",
    "JointRidge",
    "LinUCB",
    "Oracle",
    "Policy",
    "Predictor",
    "Regressor",
    "Results",
    "Ridge",
    "Rounds",
    "SquareCB",
    "SquareCBG",
    "SquareCBUG",
    "Thompson",
    "Uniform",
    "UnknownGraph",
    "compare",
    "evaluate",
    "load_policy",
    "save_policy",
    "write_report",
]
