"""The arguments of a batch, spread over its problems."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ...core.array_checks import real_array
from ...core.arrays import Vector
from ...core.errors import InputError
from ...core.graph import FeedbackGraph, as_graph
from ...core.names import aligned, is_frame, is_series, is_table, split_rows
from ...core.vectors import by_node, shuffled
from ..array_graphs import compressed, numbered_nodes
from ..problem import Keywords, Problem, admit, constrain, pose, scale_rows
from .chunks import Pack, numbering_errors, pack
from .stacked import Stack


class Batch:
    """The arguments, with one entry for each problem. Each problem is validated as it is posed."""

    def __init__(
        self, graphs: Any, losses: Any, rewards: Any, gamma: Any, tol: float, limits: Keywords
    ) -> None:
        if (losses is None) == (rewards is None):
            raise InputError("give either losses or rewards, as a list of vectors")
        self._name, rows = ("rewards", rewards) if losses is None else ("losses", losses)
        if np.ndim(gamma if is_series(gamma) else real_array(gamma, "gamma")) == 1 and _is_vector(
            rows
        ):
            rows = [rows] * len(gamma)
        listlike = isinstance(rows, Sequence | np.ndarray) or is_frame(rows)
        if not listlike or getattr(rows, "ndim", 1) == 0 or _is_vector(rows):
            raise InputError(f"{self._name} must be a list of vectors, not {rows!r:.60}")
        self.count, self._rows, self._tol = len(rows), rows, tol
        if is_series(graphs):
            graphs = aligned(graphs, rows, "graphs").tolist()
        self._one = None if _many(graphs) else as_graph(graphs)
        self._graphs: Any = [self._one] * self.count if self._one else self._each(graphs, "graphs")
        gammas = real_array(aligned(gamma, rows, "gamma"), "gamma")
        self._gammas = self._each(gammas if gammas.ndim else gammas.repeat(self.count), "gamma")
        if gammas.ndim > 1:
            raise InputError(f"gamma has shape {gammas.shape}, but needs one number a problem")
        if is_frame(rows) and self._one and not shuffled(self._one):
            self._rows = by_node(self._one, rows, self._name)
        elif is_frame(rows):
            self._rows = split_rows(rows, [graph.labels for graph in self.graphs()], self._name)
        self.constrained = any(limit is not None for limit in limits)
        self._keywords, self._shared = None, None
        if self.constrained and self._one:
            self._shared = constrain(self._one, admit(self._one)[0], limits)
        elif self.constrained:  # An iterator would serve only the first problem.
            self._keywords = (
                *limits[:3],
                list(limits[3]) if isinstance(limits[3], Iterator) else limits[3],
            )

    def graphs(self) -> list[FeedbackGraph]:
        if not self._one:
            self._graphs = numbering_errors(as_graph, self._graphs, range(self.count))
        return list(self._graphs)

    def problems(self, numbers: range) -> list[Problem]:
        return numbering_errors(self._problem, numbers, numbers)

    def stack(self) -> Stack:
        """Validate all at once. The first problem at fault is then posed alone, for its message."""
        graphs, nodes = self._pack()
        c = by_node(nodes, self._rows, self._name).astype(np.float64, order="C")
        gamma: Vector = self._gammas.astype(np.float64)
        sign = 1.0 if self._name == "losses" else -1.0
        sound = 0 if self._gammas.dtype == bool else scale_rows(c, sign * np.maximum(gamma, 0.0))
        self.problems(range(sound, self.count))
        return Stack(graphs, nodes.labels, c, gamma, self._tol, self._problem, self.constrained)

    def _pack(self) -> tuple[Pack, FeedbackGraph]:
        """Return the graphs, and one with the nodes that they share."""
        if self._one:
            G, labels = admit(self._one)
            return Pack(G, np.tile([0, 0, len(labels)], (self.count, 1))), self._one
        if (whole := compressed(self._graphs, 3)) is not None:
            size = self._graphs.shape[1]
            offsets = np.arange(self.count)[:, None] * [size, 0, 0] + [0, 0, size]
            return Pack(whole, offsets), numbered_nodes(size)
        admitted = numbering_errors(admit, self.graphs(), range(self.count))
        if not admitted:
            raise InputError("graphs is empty, so a stacked result would have no nodes")
        for i, (_, labels) in enumerate(admitted):
            if labels is not admitted[0][1] and labels != admitted[0][1]:
                raise InputError(
                    f"problem {i}: its graph has other nodes than the first, or another order, "
                    "so the results cannot be stacked"
                )
        return pack([G for G, _ in admitted]), self._graphs[0]

    def _problem(self, i: int) -> Problem:
        row = self._rows[i]
        losses, rewards = (row, None) if self._name == "losses" else (None, row)
        gamma = self._gammas.item(i)
        problem = pose(self._graphs[i], losses, rewards, gamma, self._tol, limits=self._keywords)
        problem.limits = problem.limits or self._shared
        return problem

    def _each(self, values: Any, name: str) -> Any:
        if len(values) != self.count:
            raise InputError(
                f"{name} has {len(values)} entries, but there are {self.count} problems"
            )
        return values


def _is_vector(rows: Any) -> bool:
    """Tell one vector or mapping from a list of them."""
    if isinstance(rows, list | tuple | np.ndarray):
        return getattr(rows, "ndim", 1) == 1 and len(rows) > 0 and np.isscalar(rows[0])
    return hasattr(rows, "keys") and not is_frame(rows)


def _many(graphs: Any) -> bool:
    """Tell a list of graphs from one graph that is a list of rows."""
    if isinstance(graphs, np.ndarray):
        return graphs.ndim == 3 or (graphs.ndim == 1 and graphs.dtype == object)
    if not isinstance(graphs, list | tuple):
        return False
    first = graphs[0] if graphs else None
    if is_table(graphs) and not (is_frame(first) or sparse.issparse(first)):
        return False
    if isinstance(first, list | tuple):
        return bool(first) and np.iterable(first[0])
    return not isinstance(first, np.ndarray) or first.ndim == 2
