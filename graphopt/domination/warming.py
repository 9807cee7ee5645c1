"""Calls that between them reach every kernel of this folder."""

import numpy as np

from ..core.deadline import Deadline
from ..core.graph import FeedbackGraph
from ..covering import CoverSearch
from . import first_order, methods
from .numbers import domination_number, max_coverage
from .problem import Goal, pose
from .solver import fractional_domination


def warm_up() -> None:
    cycle = FeedbackGraph([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    fractional_domination(cycle)
    domination_number(cycle)
    max_coverage(cycle, budget=1)
    core = pose(cycle, None, None)
    first_order.solve(core, Goal(Deadline(None)), max_steps=2)
    methods.is_thin(core)
    CoverSearch(core.reveals[:2], core.revealers[:2], core.costs, np.ones(3, np.bool_)).run(1)
