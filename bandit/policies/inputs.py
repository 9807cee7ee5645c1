"""What a caller hands a policy each round: a context, a graph and rewards.

Policies go by position. A context's names decide the positions of its values, and where a graph's
labels suggest another order of the actions, the caller is warned.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from graphopt import FeedbackGraph, InputError

from ..arguments import finite_array, integer, listed, real, warn
from ..arrays import Floats, Integers, Mask
from ..oracles.batches import Names, are_rows, names_in

_DENSE = 512  # Up to this many actions, a dense matrix is small, and faster to use.
_MATRICES: WeakKeyDictionary[FeedbackGraph, Any] = WeakKeyDictionary()
_PLAIN_NUMBERS = (float, int, np.bool_)
_MAX_REWARD = 1e100  # Squared errors stay finite, so one wild reward cannot leave NaN in a fit.


def named_context(context: Any, known: Names) -> tuple[Floats, Names]:
    """Return a context's values in the order of the ``known`` names, or else in that of its own.

    The names are a mapping's keys, a Series' index, a frame's columns or a named tuple's fields.
    """
    if type(context) is np.ndarray or not (names := names_in(context)):
        return finite_array([] if context is None else context, "context"), known
    positions = tuple(range(len(names)))
    known = known or (positions if _reordered(names, positions) else names)
    if are_rows(context):
        return finite_array([named_context(row, known)[0] for row in context], "context"), known
    is_mapping = isinstance(context, Mapping)
    values = finite_array(list(context.values()) if is_mapping else context, "context")
    if is_mapping and values.ndim > 1:
        raise InputError("a context that is a mapping must have one number for each name")
    if names == known:
        return values, known
    if _reordered(names, known):
        position = {name: i for i, name in enumerate(names)}
        return values[..., [position[name] for name in known]], known
    fault = f"context has the names {_shown(names)}, but the first had {_shown(known)}"
    if is_mapping:
        raise InputError(fault)
    warn(f"{fault}; its values are taken by position")
    return values, known


def checked_graph(source: Any, size: int) -> FeedbackGraph:
    """Return a graph with a node for each action."""
    graph = source if isinstance(source, FeedbackGraph) else FeedbackGraph(source)
    if len(graph) != size:
        raise InputError(f"the graph has {len(graph):,} nodes, but there are {size:,} actions")
    return graph


def matrix_of(graph: FeedbackGraph) -> Any:
    """Return a graph's matrix, dense only if it is small. It is shared: do not write to it."""
    matrix = _MATRICES.get(graph)
    if matrix is None:
        matrix = _MATRICES[graph] = graph.to_dense() if len(graph) <= _DENSE else graph.to_sparse()
    return matrix


def check_rows(context: Any, labels: Names) -> None:
    """Warn if a frame has a row for each action, but in another order than the graph's."""
    rows = tuple(context.index) if hasattr(context, "iloc") and context.ndim == 2 else ()
    if rows != labels and _reordered(rows, labels):
        warn(
            f"the context's rows are {_shown(rows)}, but the graph's nodes are {_shown(labels)}; "
            "both are taken by position, so write context.loc[list(graph.labels)]"
        )


def check_actions(names: Iterable[Hashable] | None, labels: Names) -> None:
    """Warn if an oracle names the same actions as the graph, in another order."""
    own, nodes = tuple(map(str, names or ())), tuple(map(str, labels if names else ()))
    if own != nodes and _reordered(own, nodes):
        warn(
            f"the oracle's actions are {_shown(own)}, but the graph's nodes are {_shown(nodes)}; "
            "both are taken by position, so pass graph.subgraph(names) in the oracle's order"
        )


def checked_order(labels: Names, earlier: Names = ()) -> Names:
    """Warn if a graph's labels put the actions in doubt. Return those to hold the next against."""
    if labels == earlier:
        return labels
    positions = tuple(range(len(labels)))
    if labels == positions and not _reordered(labels, earlier):
        return earlier or labels  # A bare matrix says nothing of the names.
    if _reordered(labels, earlier):
        warn(
            f"the graph's nodes are {_shown(labels)}, but an earlier graph's were "
            f"{_shown(earlier)}; actions go by position, so give every graph's nodes in one order"
        )
    elif _reordered(labels, positions):
        warn(
            f"the graph's nodes are numbered {_shown(labels)}, but actions go by position, so "
            f"action 0 is node {labels[0]}; add the nodes in ascending order, before the edges"
        )
    return labels


def checked_rewards(rewards: Mapping[int, float], size: int) -> tuple[Floats, Mask]:
    """Return every action's reward, 0 where there is none, and which were given."""
    if not hasattr(rewards, "items"):
        raise InputError(f"rewards must be like {{action: reward}}, not {rewards!r:.60}")
    values, seen = np.zeros(size), np.zeros(size, dtype=np.bool_)
    for action, reward in rewards.items():
        # The common case skips the full checks, which would take most of a call's time.
        if not (type(action) is int and 0 <= action < size):
            action = integer(action, "an action in rewards", 0, size - 1)
        if not (isinstance(reward, _PLAIN_NUMBERS) and -_MAX_REWARD <= reward <= _MAX_REWARD):
            reward = real(reward, f"the reward of action {action}", -_MAX_REWARD, _MAX_REWARD)
        values[action], seen[action] = reward, True
    if type(rewards) is not dict and len(list(rewards.items())) > np.count_nonzero(seen):
        raise InputError("rewards names an action twice; give each reward in a call of its own")
    return values, seen


def checked_available(available: Any, size: int) -> Integers:
    """Return the ascending positions of the actions on offer."""
    try:
        given = np.asarray(list(available) if isinstance(available, Set) else available)
    except ValueError:
        given = np.asarray(None)
    if given.dtype == np.bool_ and given.shape == (size,):
        if hasattr(available, "keys") and list(available.keys()) != list(range(size)):
            raise InputError("available is a mask with names; give the actions' positions")
        given = given.nonzero()[0]
    if given.size == 0:
        raise InputError("available is empty; a round needs at least one action")
    if given.ndim == 1 and given.dtype.kind in "iu":
        positions = np.unique(given).astype(np.intp, copy=False)
        if positions[0] >= 0 and positions[-1] < size:
            return positions
    raise InputError(
        f"available must be positions from 0 to {size - 1}, or a mask of {size}, "
        f"not {available!r:.60}"
    )


@lru_cache(maxsize=16)  # A graph remembers its LP, so the same offer should meet the same graph.
def restricted(graph: FeedbackGraph, available: bytes) -> FeedbackGraph:
    """Return the graph among some positions, which come as their array's bytes."""
    return graph.subgraph([graph.labels[i] for i in np.frombuffer(available, np.intp).tolist()])


def checked_sources(sources: Any, size: int) -> Integers:
    """Return the old position of each new action, or -1 where it has none."""
    if not (isinstance(sources, Sequence | np.ndarray) and np.iterable(sources) and len(sources)):
        raise InputError(f"sources must list one or more actions, not {sources!r:.60}")
    old = [-1 if s is None else integer(s, "a position in sources", 0, size - 1) for s in sources]
    if len({*old} - {-1}) < len(old) - old.count(-1):
        raise InputError("sources names an action twice; write None for a new one")
    return np.array(old, dtype=np.intp)


def _reordered(names: Names, others: Names) -> bool:
    """Whether both hold the same names, once each."""
    return len(names) == len(others) == len(set(names)) and set(names) == set(others)


def _shown(names: Names) -> str:
    return f"[{listed([repr(name) for name in names[:31]])}]"
