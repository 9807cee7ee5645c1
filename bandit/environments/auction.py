"""Bidding in a first-price auction, where the rival's bid decides the graph."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from graphopt import FeedbackGraph
from graphopt.core.scalars import integer

from .environment import GraphRounds, Instance

_NOISE = 0.05  # The sd of the rival's bid, and of the value, given the context.
_MAX_BIDS = 201  # There is a graph for each bid, and they are dense.


class Auction:
    """Bid one of ``actions`` levels from 0 to 1. Reaching the rival's bid pays value minus bid.

    The context is ``dimension`` standard normals ``x`` and a constant. For random unit vectors
    ``s`` and ``t``, the rival bids around ``c = 0.4 + 0.12 s @ x``, and the value lies around
    ``c + 0.25 + 0.1 t @ x``. A losing bid reveals every losing bid, and a winning one itself and
    those above it.

    The graph depends on the rewards, so side observations are biased for an oracle that fits each
    action apart: a low bid shows a higher one only in the rounds in which both win or both lose.
    """

    draws_graphs = True
    reward_limits = -1.75, 1.0  # Six sds out, for the value less 1 and less the rival's bid.

    def __init__(self, actions: int = 21, dimension: int = 8) -> None:
        self.actions = integer(actions, "actions", 2, _MAX_BIDS)
        self._dimension = integer(dimension, "dimension", 1, 200)

    def instance(self, rng: np.random.Generator) -> Instance:
        bids = np.linspace(0.0, 1.0, self.actions)
        directions = rng.standard_normal((2, self._dimension, 1))
        s, t = directions / np.linalg.norm(directions, axis=1, keepdims=True)

        def draw(n: int) -> GraphRounds:
            x = rng.standard_normal((n, self._dimension))
            price = 0.4 + 0.12 * x @ s
            worth = price + 0.25 + 0.1 * x @ t
            rival, value = rng.normal([price, worth], _NOISE)
            means = ndtr((bids - price) / _NOISE) * (worth - bids)
            losses = bids < rival
            graphs = [_graph(self.actions, count) for count in losses.sum(axis=1).tolist()]
            rewards = np.where(losses, 0.0, value - bids)
            return GraphRounds(np.c_[x, np.ones(n)], means, rewards, graphs)

        return Instance(draw, self._dimension + 1)


@lru_cache(maxsize=_MAX_BIDS + 1)
def _graph(size: int, losing: int) -> FeedbackGraph:
    reveals = np.triu(np.ones((size, size), dtype=np.bool_))
    reveals[:losing] = np.arange(size) < losing
    return FeedbackGraph(reveals)
