"""FeedbackGraph, the one place where a graph is validated."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .arrays import Adjacency, Indices, Matrix, Vector
from .conversion import (
    Labels,
    check_entries,
    checked_labels,
    convert,
    doubt_mask,
    node_list,
    renamed,
    self_loops_by_default,
)
from .edge_tables import from_edge_table
from .errors import InputError, warn
from .matrices import (
    check_size,
    diagonal_of,
    row_of_entries,
    submatrix,
    to_scipy,
    transposed,
    with_self_loops,
)
from .names import is_table
from .scalars import flag, listing

if TYPE_CHECKING:
    import networkx as nx

GraphLike: TypeAlias = (
    "FeedbackGraph | ArrayLike | sparse.sparray | sparse.spmatrix | nx.Graph[Any]"
)
T = TypeVar("T")

_TRUTHS = (bool, np.bool_)


class FeedbackGraph:
    """An immutable graph whose entry ``G[i, j]`` is the chance that playing ``i`` reveals ``j``.

    Parameters
    ----------
    source
        A square NumPy array, nested list, SciPy sparse array or frame with entries in [0, 1], a
        networkx or igraph graph, or a ``FeedbackGraph``. It is copied, and stored sparse. A
        frame's index names the nodes, and its columns are matched to it.
    add_self_loops
        ``True`` puts 1 on each zero of the diagonal, and ``False`` takes the source as written.
        Left out, a matrix is taken as written but must have a self-loop, and a networkx or
        igraph graph must have all its self-loops or none, in which case they are added.
    weight
        The edge attribute that holds a networkx or igraph graph's probabilities. Otherwise each
        edge is 1.
    labels
        Names for the rows of a matrix, in place of ``0..K-1``.

    Raises
    ------
    InputError
        If the source is not such a graph, or its self-loops are ambiguous.

    Examples
    --------
    >>> graph = FeedbackGraph([[0, 1], [0, 0]], add_self_loops=True, labels=["hub", "leaf"])
    >>> graph
    <FeedbackGraph: 2 nodes, 1 edges, directed, 2 self-loops>
    >>> graph.to_dense()
    array([[1., 1.],
           [0., 1.]])
    """

    __slots__ = ("__weakref__", "_derived", "_labels", "_rows")

    def __init__(
        self,
        source: GraphLike,
        *,
        add_self_loops: bool | None = None,
        weight: str | None = None,
        labels: Iterable[Hashable] | None = None,
    ) -> None:
        if not (add_self_loops is None or isinstance(add_self_loops, _TRUTHS)):
            raise InputError(f"add_self_loops must be True or False, not {add_self_loops!r}")
        if isinstance(source, FeedbackGraph) and weight is None:
            matrix, own_labels, add_self_loops = source._rows, source._labels, bool(add_self_loops)
        else:
            matrix, own_labels = convert(source, weight, add_self_loops)
        if labels is not None:
            own_labels = renamed(own_labels, labels)
        check_entries(matrix, own_labels)
        if add_self_loops is None:
            add_self_loops = self_loops_by_default(source, matrix)
        self._rows: Adjacency = with_self_loops(matrix) if add_self_loops else matrix
        self._labels: Labels = own_labels
        self._derived: dict[object, Any] = {}
        if labels is None and type(own_labels) is tuple and is_table(source):
            self._derived[named_by_table] = True

    @classmethod
    def from_edges(
        cls,
        edges: Any,
        *,
        directed: bool = False,
        weight: Hashable | None = None,
        nodes: Iterable[Hashable] | None = None,
        add_self_loops: bool | None = None,
    ) -> FeedbackGraph:
        """Build a graph from its edges. Playing an edge's tail reveals its head.

        Parameters
        ----------
        edges
            Pairs ``(tail, head)``, triples ``(tail, head, probability)``, or a pandas or polars
            frame. A frame's ends are its columns named like ``source`` and ``target`` or ``from``
            and ``to``, or else its first two. An edge may repeat, but not with two probabilities.
        directed
            If false, each edge goes both ways.
        weight
            A frame's column of probabilities, or their key in triples that end in a mapping.
        nodes
            Every label, in order, isolated nodes too. Left out, the ends, sorted if they can be.
        add_self_loops
            Left out, they are added, with a warning if the edges have some but not all.

        Examples
        --------
        >>> graph = FeedbackGraph.from_edges([("quay", "hill", 0.5)], directed=True)
        >>> graph.labels, graph.to_dense().tolist()
        (('hill', 'quay'), [[1.0, 0.0], [0.5, 1.0]])
        """
        matrix, labels = from_edge_table(
            edges, weight, nodes, directed=flag(directed, "directed"), add_self_loops=add_self_loops
        )
        check_entries(matrix, labels)
        if add_self_loops is None and 0 < np.count_nonzero(diagonal_of(matrix)) < len(labels):
            warn(
                "only some nodes have a self-loop, and the rest were given one; pass "
                "add_self_loops=True to confirm, or False to take the edges as written"
            )
        if add_self_loops is None or flag(add_self_loops, "add_self_loops"):
            matrix = with_self_loops(matrix)
        return cls._of(matrix, labels)

    @classmethod
    def _of(cls, matrix: Adjacency, labels: Labels) -> FeedbackGraph:
        """Wrap parts that are known to be sound."""
        graph = object.__new__(cls)
        graph._rows, graph._labels, graph._derived = matrix, labels, {}
        return graph

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        direction = "directed" if self.directed else "undirected"
        return (
            f"<FeedbackGraph: {len(self)} nodes, {self.edge_count} edges, {direction}, "
            f"{self.self_loop_count} self-loops>"
        )

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, {"_rows": self._rows, "_labels": self._labels, "_derived": {}}

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        # joblib hands large arrays to its workers read-only, and kernels take only writable ones.
        parts = zip(state[1]["_rows"], (np.int32, np.int32, np.float64), strict=True)
        needs: Any = ("C_CONTIGUOUS", "ALIGNED", "WRITEABLE", "ENSUREARRAY")
        self._rows = Adjacency(*(np.require(part, kind, needs) for part, kind in parts))
        self._labels, self._derived = state[1]["_labels"], {}

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The nodes' names, in the order that every vector follows."""
        if isinstance(self._labels, range):
            self._labels = tuple(self._labels)
        return self._labels

    @property
    def directed(self) -> bool:
        """Whether the matrix differs from its transpose."""
        return columns(self) is not self._rows

    @property
    def binary(self) -> bool:
        """Whether every entry is 0 or 1."""
        return _is_binary(self)

    @property
    def self_loop_count(self) -> int:
        """The number of actions that may reveal themselves."""
        return _self_loop_count(self)

    @property
    def edge_count(self) -> int:
        """The number of edges other than self-loops; an undirected edge counts once."""
        entries = self._rows.data.size - self.self_loop_count
        return entries if self.directed else entries // 2

    def to_sparse(self) -> sparse.csr_array[np.float64]:
        """Return a copy of the matrix as a SciPy array."""
        return to_scipy(self._rows).copy()

    def to_dense(self) -> Matrix:
        """Return a copy of the matrix as a K x K NumPy array."""
        return to_scipy(self._rows).toarray()

    def reveals(self, node: Hashable) -> tuple[Hashable, ...]:
        """Return the labels of the nodes that playing ``node`` may reveal, in the graph's order.

        >>> FeedbackGraph([[1, 0.5], [0, 1]], labels="ab").reveals("a")
        ('a', 'b')
        """
        indptr, indices, _ = self._rows
        (i,) = positions_of(self, [node], "node")
        return labels_at(self, indices[indptr[i] : indptr[i + 1]])

    def subgraph(self, nodes: Iterable[Hashable]) -> FeedbackGraph:
        """Keep these nodes, with their labels and the edges among them, and add no self-loop.

        The nodes come in the order given, or for a set in the graph's own.

        >>> FeedbackGraph([[1, 1, 0], [0, 1, 1], [0, 0, 1]], labels="abc").subgraph(["c", "b"])
        <FeedbackGraph: 2 nodes, 1 edges, directed, 2 self-loops>
        """
        given = node_list(nodes, "nodes")
        kept = positions_of(self, given, "nodes")
        doubt_mask(nodes, given, len(self), "nodes")
        if isinstance(nodes, set | frozenset):
            kept.sort()
        check_size(kept.size, 0, "the subgraph")
        labels = checked_labels(labels_at(self, kept), "nodes")
        return self._of(submatrix(self._rows, kept), labels)

    def complement(self) -> FeedbackGraph:
        """Flip every pair of distinct nodes of a 0/1 graph, and keep the self-loops."""
        if not self.binary:
            raise InputError("only a 0/1 graph has a complement; leave out the edge weights")
        size = len(self)
        entries = size * (size - 1) - self._rows.data.size + 2 * self.self_loop_count
        check_size(size, entries, "the complement")
        flipped = np.ones((size, size), dtype=np.bool_)
        flipped[row_of_entries(self._rows), self._rows.indices] = False
        np.fill_diagonal(flipped, diagonal(self) > 0)
        return FeedbackGraph(flipped, add_self_loops=False, labels=self._labels)


def as_graph(
    source: GraphLike, *, add_self_loops: bool | None = None, probabilities: bool = True
) -> FeedbackGraph:
    """Pass a ``FeedbackGraph`` through untouched, and validate anything else.

    A quantity for which every edge counts alike says ``probabilities=False``.
    """
    if isinstance(source, FeedbackGraph):
        return source
    return FeedbackGraph(source, add_self_loops=add_self_loops)


def per_graph(compute: Callable[[FeedbackGraph], T]) -> Callable[[FeedbackGraph], T]:
    """Remember a function's result on the graph. Callers must not change what it returns."""

    @functools.wraps(compute)
    def remembered(graph: FeedbackGraph) -> T:
        try:
            result: T = graph._derived[compute]
        except KeyError:
            result = graph._derived[compute] = compute(graph)
        return result

    return remembered


def rows(graph: FeedbackGraph) -> Adjacency:
    """For each action, what it reveals. These are the graph's own arrays: do not write to them."""
    return graph._rows


@per_graph
def columns(graph: FeedbackGraph) -> Adjacency:
    """For each node, what reveals it. An undirected graph shares these arrays with ``rows``."""
    own, flipped = graph._rows, transposed(graph._rows)
    symmetric = (
        np.array_equal(flipped.indptr, own.indptr)
        and np.array_equal(flipped.indices, own.indices)
        and np.array_equal(flipped.data, own.data)
    )
    return own if symmetric else flipped


@per_graph
def diagonal(graph: FeedbackGraph) -> Vector:
    """For each action, the chance that it reveals itself."""
    return diagonal_of(graph._rows)


def labels_at(graph: FeedbackGraph, indices: Indices) -> tuple[Hashable, ...]:
    """Name the nodes at these positions."""
    return tuple(map(graph._labels.__getitem__, indices.tolist()))


def positions_of(graph: FeedbackGraph, nodes: Iterable[Hashable], name: str) -> Indices:
    """Return the position of each label, in the order given."""
    position, found = _position_of_label(graph), []
    for node in nodes:
        if isinstance(node, _TRUTHS) and not _has_truths(graph):
            raise InputError(f"{name} holds {node}; give the nodes' labels, not a mask")
        try:
            found.append(position[node])
        except (KeyError, TypeError):
            raise InputError(
                f"{name} names {node!r:.60}, which is not a node; "
                f"the graph's labels are {listing(graph.labels)}"
            ) from None
    return np.array(found, dtype=np.int32)


def named_by_table(graph: FeedbackGraph) -> bool:
    """Whether the labels came from a frame, whose nodes a caller may still give by position."""
    return named_by_table in graph._derived


@per_graph
def _position_of_label(graph: FeedbackGraph) -> dict[Hashable, int]:
    return {label: i for i, label in enumerate(graph.labels)}


@per_graph
def _has_truths(graph: FeedbackGraph) -> bool:
    return any(isinstance(label, _TRUTHS) for label in graph.labels)


@per_graph
def _is_binary(graph: FeedbackGraph) -> bool:
    return bool((graph._rows.data == 1.0).all())


@per_graph
def _self_loop_count(graph: FeedbackGraph) -> int:
    return int(np.count_nonzero(diagonal(graph)))
