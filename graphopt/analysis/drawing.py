"""A picture of a small graph, with its independent set and its LP weights."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Matrix
from ..core.errors import InputError
from ..core.files import write_file
from ..core.graph import FeedbackGraph, diagonal
from ..core.results import DominationResult, Result, Status

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .summary import Analysis

MAX_NODES = 200
SUFFIXES = (".png", ".svg", ".pdf")

_MEMBER, _OTHER, _EDGE, _WEIGHT = "#f0a830", "#ffffff", "#9aa0a6", "#1565c0"
_NODE_AREA = 330  # In square points.
_LONGEST_LABEL = 24


def check_drawable(graph: FeedbackGraph, path: str | os.PathLike[str]) -> None:
    """Refuse a graph of more than `MAX_NODES` nodes, or a path that cannot take a picture."""
    if len(graph) > MAX_NODES:
        raise InputError(
            f"the graph has {len(graph):,} nodes, and a drawing holds at most {MAX_NODES}; "
            "leave out the plot"
        )
    file = Path(path)
    if file.suffix.lower() not in SUFFIXES:
        raise InputError(f"the plot {str(file)!r} must end in one of {', '.join(SUFFIXES)}")
    if not os.path.isdir(file.parent):
        raise InputError(f"the plot's folder {str(file.parent)!r} does not exist; create it")
    if os.path.isdir(file) or not os.access(file if os.path.exists(file) else file.parent, os.W_OK):
        raise InputError(f"the plot {str(file)!r} cannot be written; choose another path")


def draw(graph: FeedbackGraph, analysis: Analysis, path: str | os.PathLike[str]) -> None:
    """Save a picture in which the independent set is filled and LP weights are rings."""
    check_drawable(graph, path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    side = float(np.clip(1.3 * np.sqrt(len(graph)), 6.5, 18))
    with rc_context({"text.usetex": False, "text.parse_math": False}):
        figure = Figure(figsize=(side, side), layout="constrained")
        axes = figure.subplots()
        axes.set(xlim=(-1.12, 1.12), ylim=(-1.12, 1.12), aspect="equal")
        axes.set_axis_off()
        places = _layout(graph)
        _draw_edges(axes, graph.to_dense(), places, margin=0.36 / side)
        _draw_nodes(axes, graph, analysis, places)
        if analysis.fractional_domination is not None:
            _draw_weights(axes, analysis.fractional_domination, places)
        figure.legend(loc="outside lower center", frameon=False, markerscale=0.6)
        figure.savefig(buffer := io.BytesIO(), format=Path(path).suffix[1:].lower(), dpi=130)
    content = buffer.getvalue()
    write_file(
        Path(path),
        content,
        kind="a picture",
        is_kind=lambda old: old.read_bytes()[:4] == content[:4],
    )


def _layout(graph: FeedbackGraph) -> Matrix:
    """Place the nodes in [-1, 1]^2 by their distances, with components a few steps apart."""
    import networkx as nx
    from scipy.sparse.csgraph import shortest_path

    steps = shortest_path(graph.to_sparse(), directed=False, unweighted=True)
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 2
    # The power leaves more room between neighbours, and so for their labels.
    distances = {i: dict(enumerate(row)) for i, row in enumerate(steps**0.7)}
    places = nx.kamada_kawai_layout(nx.empty_graph(len(graph)), dist=distances)
    return np.array([places[i] for i in range(len(graph))])


def _draw_edges(axes: Axes, matrix: Matrix, places: Matrix, margin: float) -> None:
    """Draw a line for each mutual edge, and an arrow for each one-way edge."""
    from matplotlib.collections import LineCollection

    present = matrix > 0
    opacity = float(np.clip(12 / np.sqrt(present.sum() + 1), 0.15, 0.9))
    pairs = np.argwhere(np.triu(present & present.T, 1))
    axes.add_collection(LineCollection(list(places[pairs]), colors=_EDGE, lw=0.8, alpha=opacity))
    tails, heads = np.nonzero(present & ~present.T)
    if tails.size:
        spans = places[heads] - places[tails]
        spans *= 1 - margin / np.maximum(np.hypot(*spans.T), 2 * margin)[:, None]
        axes.quiver(
            *places[tails].T,
            *spans.T,
            angles="xy",
            scale_units="xy",
            scale=1,
            units="inches",
            width=0.011,
            headwidth=8,
            headlength=10,
            headaxislength=9,
            color=_EDGE,
            alpha=opacity,
        )


def _draw_nodes(axes: Axes, graph: FeedbackGraph, analysis: Analysis, places: Matrix) -> None:
    alpha = analysis.independence_number
    member = np.isin(np.arange(len(graph)), alpha.indices)
    loopless = diagonal(graph) == 0.0
    caption = f"independent set (independence number {_value(alpha)})"
    x, y = places.T
    axes.scatter(x[member], y[member], _NODE_AREA, _MEMBER, zorder=3, label=caption)
    axes.scatter(x[~member], y[~member], _NODE_AREA, _OTHER, zorder=3)
    for shown, style, label in ((~loopless, "-", None), (loopless, ":", "no self-loop")):
        if shown.any():
            axes.scatter(
                x[shown], y[shown], _NODE_AREA, fc="none", ec="k", ls=style, zorder=3, label=label
            )
    names = [_printable(str(name)) for name in graph.labels]
    fit_inside = max(map(len, names)) <= 3
    _write(axes, names, places, rise=0 if fit_inside else -18, color="k")


def _draw_weights(axes: Axes, result: DominationResult, places: Matrix) -> None:
    played = result.weights > 1e-9
    weights, (x, y) = result.weights[played], places[played].T
    caption = f"LP weight (fractional domination number {_value(result)})"
    widths = 0.8 + 2.7 * weights / weights.max()
    axes.scatter(x, y, 1.6 * _NODE_AREA, fc="none", ec=_WEIGHT, lw=widths, zorder=2, label=caption)
    _write(axes, [f"{weight:.3g}" for weight in weights], places[played], rise=18, color=_WEIGHT)


def _write(axes: Axes, texts: list[str], places: Matrix, rise: float, color: str) -> None:
    """Centre each text ``rise`` points above its place."""
    for text, (x, y) in zip(texts, places, strict=True):
        label = axes.annotate(text, (x, y), (0, rise), textcoords="offset points", color=color)
        label.set(ha="center", va="center", fontsize=8, zorder=5)


def _printable(name: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."


def _value(result: Result) -> str:
    if result.status is Status.OPTIMAL:
        return f"{result.value:.6g}"
    return f"{result.lower_bound:.6g} to {result.upper_bound:.6g}"
