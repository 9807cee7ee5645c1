"""Compiling ahead of the first request."""

from . import families, least_squares
from .compiled.jit import always_compile
from .core.graph import FeedbackGraph
from .dec import minimize_dec, minimize_dec_batch
from .domination import warming as domination
from .exploration import directed, monitors
from .exploration.information import minimize_information_ratio
from .exploration.selection import METHODS
from .exploration.sets import exploration_set
from .exploration.weights import inverse_gap_weights
from .independence.acyclic_number import acyclic_number
from .independence.warming import run_each_kernel


def warm_up() -> None:
    """Compile every kernel now, or load it from the cache, so that no later call waits.

    From then on the process runs machine code alone, however small the problem. Later processes
    find that code on disk.
    """
    always_compile()
    cycle, losses = FeedbackGraph([[1, 1, 0], [0, 1, 1], [1, 0, 1]]), [0.0, 0.5, 1.0]
    minimize_dec(cycle, losses=losses, gamma=1.0)
    minimize_dec(cycle, losses=losses, gamma=1.0, solvers=["scs"], time_limit=0)
    # A graph with so much fill that the sparse method meets a dense core.
    knotted = families.random(200, 0.03, rng=0).to_dense()
    minimize_dec(knotted, losses=[i / 200 for i in range(200)], gamma=1.0, solvers=["sparse"])
    minimize_dec_batch(cycle, losses=[losses], gamma=1.0, stacked=True)
    domination.warm_up()
    acyclic_number(cycle)
    for method in METHODS:
        exploration_set(cycle, losses, method=method, rng=0)
    inverse_gap_weights(losses, 0)
    minimize_information_ratio(cycle, regrets=losses, gains=losses)
    run_each_kernel()
    for part in (least_squares, directed, monitors):
        part.warm_up()
