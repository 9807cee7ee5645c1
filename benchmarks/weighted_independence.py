"""Time `independence_number` with random weights against plain highspy, and check its answers.

    python benchmarks/weighted_independence.py FOLDER
    python benchmarks/weighted_independence.py FOLDER --whole --limit 10 --only 'karate*'

FOLDER is as for independence.py. highspy gets one row for each edge. The weights, the timing and
the mean are as in weighted_domination.py, but the limit is 2 s unless another is given.
"""

import sys
import time

import numpy as np
from scipy import sparse
from weighted_domination import Contest, Run, main, run_highs

from graphopt import FeedbackGraph, independence_number


def ours(graph: FeedbackGraph, weights: np.ndarray, limit: float) -> Run:
    fresh = FeedbackGraph(graph)
    start = time.process_time()
    result = independence_number(fresh, weights=weights, time_limit=limit)
    return Run(time.process_time() - start, result.lower_bound, result.upper_bound)


def plain(graph: FeedbackGraph, weights: np.ndarray, limit: float) -> Run:
    matrix = graph.to_sparse()
    ends = np.column_stack(sparse.triu(matrix + matrix.T, 1).nonzero()).ravel()
    rows = sparse.csr_array((np.ones(ends.size), ends, np.arange(0, ends.size + 1, 2)))
    seconds, lower, upper = run_highs(-weights, rows, (-np.inf, 1.0), limit)
    return Run(seconds, -upper, -lower)


if __name__ == "__main__":
    sys.exit(main(Contest(ours, plain, (50, 100, 200), (0.1, 0.3, 0.5), limit=2.0), __doc__))
