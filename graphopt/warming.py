"""Compiling ahead of the first request."""

from . import exploration, families, quantities
from .dec import minimize_dec, minimize_dec_batch


def warm_up() -> None:
    """Compile every kernel now, or load it from the cache, so that no later call waits.

    The first call on a machine takes about a minute. Later processes find the machine code on
    disk and take a second or two. To prepare one solver alone, call it on a small problem.
    """
    graph, losses = families.star(3), [0.0, 0.5, 1.0]
    minimize_dec(graph, losses=losses, gamma=1.0)
    minimize_dec(graph, losses=losses, gamma=1.0, solvers=["scs"], time_limit=0)
    minimize_dec_batch(graph, losses=[losses], gamma=1.0)
    exploration.warm_up()
    quantities.warm_up()
