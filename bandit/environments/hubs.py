"""Hidden hubs: the context tells which action will reveal the others."""

import numpy as np
from scipy import sparse

from graphopt import FeedbackGraph
from graphopt.core.scalars import flag, integer, real

from ..arguments import MAX_ACTIONS
from .environment import GraphRounds, Instance, regime_chances


class HiddenHubs:
    """Each round one of the first ``hubs`` actions reveals all, drawn with the context's chances.

    Those actions pay ``hub_reward``. The others' means are linear in the context, with weights
    uniform on [0.2, 0.8]. Apart from the round's hub, an action reveals itself or, without
    ``self_loops``, nothing.
    """

    draws_graphs = True

    def __init__(
        self,
        actions: int = 20,
        hubs: int = 5,
        hub_reward: float = 0.4,
        noise: float = 0.5,
        self_loops: bool = True,
    ) -> None:
        self.actions = integer(actions, "actions", 2, MAX_ACTIONS)
        hubs = integer(hubs, "hubs", 1, min(actions - 1, 100))
        self._hub_reward = real(hub_reward, "hub_reward", -1e6, 1e6)
        self._noise = real(noise, "noise", 0, 1e6)
        self.reward_limits = min(hub_reward, 0.2) - 6 * noise, max(hub_reward, 0.8) + 6 * noise
        loops = flag(self_loops, "self_loops")
        self._graphs = [_graph(actions, hub, loops) for hub in range(hubs)]

    def instance(self, rng: np.random.Generator) -> Instance:
        hubs = len(self._graphs)
        weights = rng.uniform(0.2, 0.8, (hubs, self.actions))
        weights[:, :hubs] = self._hub_reward

        def draw(n: int) -> GraphRounds:
            contexts = regime_chances(rng, n, hubs)
            means = contexts @ weights
            graphs = [self._graphs[hub] for hub in rng.multinomial(1, contexts).argmax(axis=1)]
            return GraphRounds(contexts, means, rng.normal(means, self._noise), graphs)

        return Instance(draw, hubs)


def _graph(size: int, hub: int, self_loops: bool) -> FeedbackGraph:
    edges = np.ones(size), (np.full(size, hub), np.arange(size))
    return FeedbackGraph(sparse.coo_array(edges, shape=(size, size)), add_self_loops=self_loops)
