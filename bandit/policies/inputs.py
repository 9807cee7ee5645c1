"""What a caller hands a policy each round: a context, a graph and rewards.

Actions are the numbers 0 to K - 1. Nodes that are those numbers match them. Any other labels name
the actions in the order of the first graph that has them, and later graphs are matched to that.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from graphopt import FeedbackGraph, InputError
from graphopt.core.array_checks import finite_array, subset_mask
from graphopt.core.graph import per_graph
from graphopt.core.names import (
    Names,
    are_numbered,
    are_shuffled,
    is_instance,
    is_series,
    match,
    names_in,
    order,
)
from graphopt.core.scalars import LARGEST_DATUM, datum, integer, listing

from ..arrays import Floats, Integers, Mask
from ..oracles.batches import ordered, own_names

_DENSE = 256  # Up to this many actions, a dense matrix is small, and faster to use.


def named_context(
    context: Any, features: Names, actions: Sequence[Hashable]
) -> tuple[Floats, Names]:
    """Return a context's values, and the features' names: those given, or else its own.

    The names are a mapping's keys, a Series' index, a frame's columns or a named tuple's fields.
    A frame with a row for each action is matched to ``actions`` too.
    """
    if type(context) is dict and tuple(context) == features:  # The usual mapping, at speed.
        values = finite_array(list(context.values()), "context")
        if values.ndim == 1:
            return values, features
    if type(context) is np.ndarray or not names_in(context):
        return finite_array([] if context is None else context, "context"), features
    if is_instance(context, "pandas", "DataFrame") and len(context) == len(actions) > 1:
        rows = context.index.tolist()
        if are_numbered(rows) or not are_numbered(actions):
            context = context.iloc[order(rows, actions, "the context's rows", "the actions")]
    values = finite_array(ordered(context, "context", features), "context")
    if values.ndim > 1 and isinstance(context, Mapping):
        raise InputError("a context that is a mapping must have one number for each name")
    return values, features or own_names(context) or ()


def graph_on_actions(source: Any, size: int, known: Names) -> tuple[FeedbackGraph, Names]:
    """Return a graph in the order of the actions, and their labels: the ``known``, or its own."""
    graph = source if isinstance(source, FeedbackGraph) else FeedbackGraph(source)
    labels = graph.labels
    if len(labels) != size:
        raise InputError(f"the graph has {len(graph):,} nodes, but there are {size:,} actions")
    if labels is known or labels == known:
        return graph, labels
    return _matched(graph, known)


def check_action_names(own: Names, labels: Names) -> None:
    """Refuse an oracle that names the actions otherwise than the graph does."""
    if not own or are_numbered(own) or are_numbered(labels):
        return
    if match(own, labels) != list(range(len(labels))):
        raise InputError(
            f"the oracle's actions are {listing(own)}, and the graph's nodes {listing(labels)}; "
            "give the graph the same names in the same order, as with graph.subgraph(names)"
        )


@per_graph
def matrix_of(graph: FeedbackGraph) -> Any:
    """Return a graph's matrix, dense only if it is small. It is shared: do not write to it."""
    return graph.to_dense() if len(graph) <= _DENSE else graph.to_sparse()


def seen_chances(graph: FeedbackGraph, distribution: Floats) -> Floats:
    """Return ``G'p``, each action's chance of being seen."""
    chances: Floats = _transposed(graph).dot(distribution)
    return chances


def checked_rewards(rewards: Mapping[int, float], size: int) -> tuple[Floats, Mask]:
    """Return every action's reward, 0 where there is none, and which were given."""
    if not hasattr(rewards, "items"):
        raise InputError(f"rewards must be like {{action: reward}}, not {rewards!r:.60}")
    values, seen = np.zeros(size), np.zeros(size, dtype=np.bool_)
    for action, reward in rewards.items():
        # The common case skips the full checks, which would take most of a call's time.
        if not (type(action) is int and 0 <= action < size):
            action = integer(action, "an action in rewards", 0, size - 1)
        if not (isinstance(reward, (float, int)) and -LARGEST_DATUM <= reward <= LARGEST_DATUM):
            reward = datum(reward, f"the reward of action {action}")
        values[action], seen[action] = reward, True
    if type(rewards) is not dict and len(list(rewards.items())) > np.count_nonzero(seen):
        raise InputError("rewards names an action twice; give each reward in a call of its own")
    return values, seen


def checked_available(available: Any, size: int) -> Integers:
    """Return the ascending positions of the actions on offer."""
    if is_series(available) and available.dtype.kind == "b":
        if not are_numbered(available.index.tolist()):
            raise InputError("available is a mask with names; give the actions' positions")
        available = available.sort_index()
    (positions,) = subset_mask(available, size, "available").nonzero()
    if not positions.size:
        raise InputError("available is empty; a round needs at least one action")
    return positions


@lru_cache(maxsize=16)  # A graph remembers its LP, so the same offer should meet the same graph.
def restricted(graph: FeedbackGraph, available: bytes) -> FeedbackGraph:
    """Return the graph among some positions, which come as their array's bytes."""
    return graph.subgraph([graph.labels[i] for i in np.frombuffer(available, np.intp).tolist()])


@lru_cache(maxsize=16)
def permuted(graph: FeedbackGraph, key: int) -> tuple[FeedbackGraph, Integers]:
    """Return the graph in the random order that ``key`` fixes, and each node's old position.

    A solver picks among equal optima by position. In this order it favours no column.
    """
    old = np.random.default_rng(key).permutation(len(graph))
    return FeedbackGraph(matrix_of(graph)[old][:, old], add_self_loops=False), old


@per_graph
def _transposed(graph: FeedbackGraph) -> Any:
    return matrix_of(graph).T


@lru_cache(maxsize=16)  # As for `restricted`.
def _matched(graph: FeedbackGraph, known: Names) -> tuple[FeedbackGraph, Names]:
    labels = graph.labels
    if are_numbered(labels):
        ascending = graph.subgraph(range(len(graph))) if are_shuffled(labels) else graph
        return ascending, known or ascending.labels
    if not known or are_numbered(known):
        return graph, labels
    fix = "call reindex if the actions have changed, or pass graph.to_sparse() to go by position"
    found = order(labels, known, "the graph's nodes", "those of the earlier graphs", fix)
    return graph.subgraph([labels[i] for i in np.arange(len(graph))[found]]), known
