"""FeedbackGraph, the one place where a graph is validated."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from . import matrices, networks
from .arrays import Adjacency, Indices, Matrix, Vector
from .conversion import Labels, checked_labels, convert, relabelled
from .edge_tables import TableOptions, from_table
from .errors import InputError
from .names import chosen_labels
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
        frame's index names the nodes, as does igraph's ``name``, and its columns are matched to it.
    add_self_loops
        ``True`` puts 1 on each zero of the diagonal, and ``False`` takes the source as written.
        Left out, a matrix is taken as written but must have a self-loop, and a networkx or
        igraph graph must have all its self-loops or none, in which case they are added.
    weight
        The edge attribute that holds a networkx or igraph graph's probabilities, or ``False`` to
        take every edge as 1. Left out, one named ``probability`` is used, and counts are not.
    labels
        Names for the rows of a matrix, in place of ``0..K-1``, or a mapping from old names to new.
        A list of the graph's own names puts its nodes in that order.

    Raises
    ------
    InputError
        If the source is not such a graph, or its self-loops or probabilities are in doubt.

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
        weight: str | Literal[False] | None = None,
        labels: Iterable[Hashable] | Mapping[Any, Hashable] | None = None,
    ) -> None:
        add = None if add_self_loops is None else flag(add_self_loops, "add_self_loops")
        if isinstance(source, FeedbackGraph) and weight is None:
            own = source._labels
            matrix = matrices.with_self_loops(source._rows) if add else source._rows
        else:
            matrix, own = convert(source, add, weight)
        if labels is not None:
            matrix, own = relabelled(matrix, own, labels)
        matrices.check_entries(matrix, own)
        self._rows: Adjacency = matrix
        self._labels: Labels = own
        self._derived: dict[object, Any] = {}

    @staticmethod
    def from_edges(
        edges: Any,
        *,
        directed: bool | None = None,
        weight: Hashable | None = None,
        nodes: Iterable[Hashable] | None = None,
        add_self_loops: bool | None = None,
        header: bool | None = None,
        columns: tuple[Hashable, Hashable] | None = None,
        exact_names: bool | None = None,
        totals: bool | None = None,
    ) -> FeedbackGraph:
        """Build a graph from its edges, by the rules of `read_graph`.

        Parameters
        ----------
        edges
            Pairs ``(tail, head)``, triples ``(tail, head, probability)``, or a pandas or polars
            frame, in which a named index counts as columns. Playing a tail reveals its head.
        nodes
            Every label, in order, isolated nodes too. Left out, the ends, sorted if they can be.
        weight, columns
            The probabilities (``False`` for none) and the two ends: a frame's columns, places in a
            tuple counted from 0, or for ``weight`` a key of the mapping that ends each triple.
        header
            Whether the first row has names. For a frame, ``False`` makes its names an edge.
        directed, add_self_loops, exact_names, totals
            As for `read_graph`.

        Examples
        --------
        >>> graph = FeedbackGraph.from_edges([("quay", "hill", 0.5)], directed=True)
        >>> graph.labels, graph.to_dense().tolist()
        (('hill', 'quay'), [[1.0, 0.0], [0.5, 1.0]])
        """
        options = directed, add_self_loops, header, exact_names, totals, weight, nodes, columns
        return from_parts(*from_table(edges, TableOptions(*options)))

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
        return matrices.to_scipy(self._rows).copy()

    def to_dense(self) -> Matrix:
        """Return a copy of the matrix as a K x K NumPy array."""
        return matrices.to_scipy(self._rows).toarray()

    def to_networkx(self) -> nx.Graph[Any]:
        """Return a ``Graph`` or ``DiGraph``, with each edge's probability as its ``weight``.

        It is marked, so that ``FeedbackGraph`` and the solvers read it back as this very graph.

        >>> list(FeedbackGraph([[1, 0.5], [0, 0]]).to_networkx().edges(data="weight"))
        [(0, 0, 1.0), (0, 1, 0.5)]
        """
        graph: nx.Graph[Any] = networks.to_networkx(self._rows, self._labels, self.directed)
        return graph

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
        kept = positions_of(self, chosen_labels(nodes, len(self), "nodes"), "nodes")
        if isinstance(nodes, set | frozenset):
            kept.sort()
        matrices.check_size(kept.size, 0, "the subgraph")
        labels = checked_labels(labels_at(self, kept), "nodes")
        return from_parts(matrices.submatrix(self._rows, kept), labels)

    def complement(self) -> FeedbackGraph:
        """Flip every pair of distinct nodes of a 0/1 graph, and keep the self-loops."""
        if not self.binary:
            raise InputError(
                "only a 0/1 graph has a complement; read it with weight=False (--no-weight)"
            )
        return from_parts(matrices.complemented(self._rows), self._labels)


def from_parts(matrix: Adjacency, labels: Sequence[Hashable]) -> FeedbackGraph:
    """Wrap parts that are known to be sound."""
    graph = object.__new__(FeedbackGraph)
    graph._rows, graph._derived = matrix, {}
    graph._labels = labels if isinstance(labels, range) else tuple(labels)
    return graph


def as_graph(
    source: GraphLike, *, add_self_loops: bool | None = None, probabilities: bool = True
) -> FeedbackGraph:
    """Pass a ``FeedbackGraph`` through untouched, and validate anything else.

    A quantity for which every edge counts alike says ``probabilities=False``.
    """
    if isinstance(source, FeedbackGraph):
        return source
    matrix, labels = convert(source, add_self_loops, None, probabilities=probabilities)
    matrices.check_entries(matrix, labels)
    return from_parts(matrix, labels)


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
    own, flipped = graph._rows, matrices.transposed(graph._rows)
    symmetric = (
        np.array_equal(flipped.indptr, own.indptr)
        and np.array_equal(flipped.indices, own.indices)
        and np.array_equal(flipped.data, own.data)
    )
    return own if symmetric else flipped


@per_graph
def diagonal(graph: FeedbackGraph) -> Vector:
    """For each action, the chance that it reveals itself."""
    return matrices.diagonal_of(graph._rows)


def labels_at(graph: FeedbackGraph, indices: NDArray[np.integer[Any]]) -> tuple[Hashable, ...]:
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
