"""Compile the kernels ahead of the first real call."""

import numpy as np

from ..core.deadline import Deadline
from ..core.graph import FeedbackGraph
from .cliques import Partition, clique_rows
from .conflicts import components, conflict_graph
from .proof.tree import Tree
from .reduce.reductions import Reduction
from .search.branch_bound import Search, degeneracy_order
from .search.communities import communities
from .search.local_search import LocalSearch, greedy_set
from .search.relaxation import solve_lp
from .weighted import solver as weighted


def run_each_kernel() -> None:
    """Compile every kernel of the package, by running each on a square."""
    square = np.eye(4) + np.roll(np.eye(4), 1, axis=1)
    graph, never = conflict_graph(FeedbackGraph(square)), Deadline(None)
    weights = np.ones(4, np.int64)
    Reduction(graph).apply_crown(never)
    reduction = Reduction(graph)
    reduction.exhaust(never)
    reduction.lift(np.zeros(0, np.bool_))
    next(components(graph))
    LocalSearch(graph, greedy_set(graph, np.zeros(4, np.bool_))).run(1, 2)
    Partition(graph)
    communities(graph, 2, never)
    if (rows := clique_rows(graph, never)) is not None:
        solve_lp(rows, weights, never)  # This loads HiGHS.
    weighted.run_each_kernel(graph, weights)
    search = Search(graph, degeneracy_order(graph))
    search.run(1, 0)
    search.estimate(1, 0)
    Tree(graph, degeneracy_order(graph), 2).run(1)
