"""Actions by name, the graph among them, and the floor on their chances of being seen."""

from collections.abc import Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

import graphopt
from graphopt import FeedbackGraph, InputError
from graphopt.core.names import nodes_of_actions
from graphopt.core.scalars import choice

from ..arguments import located
from ..arrays import Floats, Integers
from ..log.records import Edges, Name
from ..policies.inputs import restricted, seen_chances
from .features import as_list, distinct, label


class Cover(NamedTuple):
    """The distribution under which the least chance of being seen is greatest.

    Attributes
    ----------
    shares, sums
        The fractional dominating set, scaled to sum to 1, and its running sums.
    needed, slack
        The chance that each action must have, and by how much more the shares show it.
    """

    shares: Floats
    sums: Floats
    needed: Floats
    slack: Floats

    def least_share(self, chances: Floats | float) -> float:
        """Return the least s for which ``(1 - s) (needed - chances) <= s slack``."""
        ratios = (self.needed - chances) / self.slack
        odds: float = max(0.0, ratios.item(ratios.argmax()))
        return odds / (1.0 + odds)


class Actions:
    """An agent's actions at one time. Changing them makes a new object.

    Attributes
    ----------
    names, keys
        The actions as the user gave them, and as text, which is how they are compared.
    known
        The user's graph, if any. It may lack some actions, and have nodes that are not actions.
    graph
        The graph on the actions, in their order.
    """

    def __init__(self, names: Sequence[Name], known: FeedbackGraph | None, floor: float) -> None:
        if not names:
            raise InputError("an agent needs at least one action")
        self.names, self.keys = tuple(names), tuple(map(str, names))
        self.position = {key: i for i, key in enumerate(self.keys)}
        self.known, self.floor = known, floor
        self.graph = _on(known, self.keys)
        if floor:
            self.cover(self.graph, None)

    def find(self, name: object) -> int:
        """Return an action's position."""
        key = key_of(name)
        return self.position[key if key in self.position else choice(key, "action", self.keys)]

    def by_key(self, values: Floats) -> dict[str, float]:
        """Name the probabilities that are not 0. Rounding may have carried one past 1."""
        pairs = zip(self.keys, values.tolist(), strict=True)
        return {key: chance if chance < 1.0 else 1.0 for key, chance in pairs if chance}

    def offer(self, available: object) -> Integers | None:
        """Return the ascending positions of the actions on offer, or ``None`` for all."""
        if available is None:
            return None
        positions = sorted({self.find(name) for name in as_list(available, "available")})
        if not positions:
            raise InputError("available is empty; a round needs at least one action")
        return None if len(positions) == len(self.names) else np.array(positions, dtype=np.intp)

    def round_graph(self, graph: Any) -> FeedbackGraph:
        """Return the graph on the actions for one round."""
        if graph is None:
            return self.graph
        if isinstance(graph, FeedbackGraph):
            return _remembered(graph, self.keys)
        return _on(named_graph(graph, self.keys), self.keys)

    def cover(self, graph: FeedbackGraph, offer: Integers | None) -> Cover:
        """Return what keeps the floor in a round, or refuse a floor that nothing keeps."""
        return _cover(graph, None if offer is None else offer.tobytes(), self.floor)


def offered_chances(graph: FeedbackGraph, distribution: Floats, offer: Integers | None) -> Floats:
    """Return the chances of being seen of the actions on offer, and 0 for the others."""
    chances = seen_chances(graph, distribution)
    if offer is None:
        return chances
    offered = np.zeros(chances.size)
    offered[offer] = chances[offer]
    return offered


def checked_names(given: object, subject: str) -> list[Name]:
    """Check a list of actions."""
    names = [_name(each) for each in as_list(given, subject)]
    distinct(list(map(str, names)), subject)
    return names


def key_of(name: object) -> str:
    """Return an action's name as text. A frame's row may have turned 3 into 3.0."""
    if type(name) is str or type(name) is int:
        return str(name)
    return str(_name(int(name) if isinstance(name, float) and name.is_integer() else name))


def named_graph(source: Any, keys: tuple[str, ...]) -> FeedbackGraph:
    """Label the user's graph by the actions' keys. Nodes 0 to K - 1 may stand for positions."""
    graph = source if isinstance(source, FeedbackGraph) else FeedbackGraph(source)
    with located("graph"):
        nodes = [key_of(node) for node in graph.labels]
    distinct(nodes, "graph")
    bare = isinstance(source, np.ndarray | list | tuple) or sparse.issparse(source)
    for key, at in zip(keys, nodes_of_actions(nodes, keys, bare=bare, partial=True), strict=True):
        if at >= 0:
            nodes[at] = key
    return FeedbackGraph(graph.to_sparse(), add_self_loops=False, labels=nodes)


def to_edges(graph: FeedbackGraph) -> Edges:
    """Write a graph as JSON can hold it."""
    entries = graph.to_sparse().tocoo()
    triples = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
    return Edges(list(map(str, graph.labels)), list(triples))


def from_edges(stored: Edges) -> FeedbackGraph:
    """Build a graph from its stored form, with all the usual checks."""
    numbered = FeedbackGraph.from_edges(
        stored.edges, directed=True, nodes=range(len(stored.nodes)), add_self_loops=False
    )
    return FeedbackGraph(numbered.to_sparse(), add_self_loops=False, labels=stored.nodes)


def _name(name: object) -> Name:
    if isinstance(name, Integral) and not isinstance(name, bool):
        return int(name)
    if not isinstance(name, str):
        raise InputError(f"an action's name must be text or a whole number, not {name!r:.60}")
    return label(name, "an action's name")


def _on(known: FeedbackGraph | None, keys: tuple[str, ...]) -> FeedbackGraph:
    """Return the graph on these actions. One that ``known`` lacks reveals only itself."""
    nodes = () if known is None else known.labels
    if known is not None and nodes == keys:
        return known
    have = set(nodes)
    lacking = [key for key in keys if key not in have]
    blocks: list[Any] = [] if known is None else [known.to_sparse()]
    if lacking:
        blocks.append(sparse.eye_array(len(lacking)))
    whole = FeedbackGraph(
        sparse.block_diag(blocks), add_self_loops=False, labels=[*nodes, *lacking]
    )
    return whole.subgraph(keys)


@lru_cache(maxsize=16)
def _remembered(graph: FeedbackGraph, keys: tuple[str, ...]) -> FeedbackGraph:
    return _on(named_graph(graph, keys), keys)


@lru_cache(maxsize=64)
def _cover(graph: FeedbackGraph, offer: bytes | None, floor: float) -> Cover:
    positions = np.arange(len(graph)) if offer is None else np.frombuffer(offer, np.intp)
    with located("min_probability"):
        best = graphopt.fractional_domination(graph if offer is None else restricted(graph, offer))
    shares = np.zeros(len(graph))
    shares[positions] = best.weights / best.weights.sum()
    chances = offered_chances(graph, shares, positions)
    if (least := chances[positions].min()) < floor * (1 - 1e-9):
        raise InputError(
            f"min_probability is {floor:g}, but on this graph no way of playing gives "
            f"each action more than a {least:.6g} chance of being seen"
        )
    # Where the floor is all that can be had, a policy that misses it by rounding has met it.
    needed = np.minimum(floor, chances * (1 - 1e-13))
    return Cover(shares, shares.cumsum(), needed, np.where(chances > 0.0, chances - needed, 1.0))
