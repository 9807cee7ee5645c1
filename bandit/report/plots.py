"""The report's figures, drawn without pyplot so that no display or global state is touched."""

import io
import math
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter

from ..arrays import Floats
from .display import printable
from .results import Results, Row

_TRACES = {"candidates": "candidates", "exploration_set": "exploration set", "gamma": "gamma"}
_DASHES = ("-", "--", "-.", ":")
_PANEL = (4.6, 3.3)  # Inches.


def draw(results: Results) -> dict[str, bytes]:
    """Return each figure as a PNG, by name."""
    painter = _Painter(results)
    figures = {
        "regret": painter.regret,
        "differences": painter.differences,
        "traces": painter.traces,
    }
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams["text.parse_math"] = False  # A name may hold dollar signs.
        mpl.rcParams["axes.spines.top"] = mpl.rcParams["axes.spines.right"] = False
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return {name: _png(paint()) for name, paint in figures.items()}


class _Painter:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._scenarios = list(dict.fromkeys(row["scenario"] for row in results.summary))
        policies = dict.fromkeys(row["policy"] for row in results.summary)
        self._styles: dict[str, dict[str, Any]] = {
            name: {"color": f"C{i % 10}", "linestyle": _DASHES[(i + i // 20) % 4]}
            for i, name in enumerate(policies)
        }
        self._curves: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in results.curves:
            self._curves[row["scenario"]][row["policy"]].append(row)

    def regret(self) -> Figure:
        figure, panels = self._panel_for_each_scenario(_PANEL[1])
        # A linear axis would flatten the best policies against zero. All panels go the same way.
        spans = filter(None, map(_positive_finals, self._curves.values()))
        logarithmic = any(max(finals) > 100 * min(finals) for finals in spans)
        label = "regret (log scale)" if logarithmic else "regret"
        for scenario, axes in panels.items():
            curves = self._curves[scenario]
            for policy, rows in curves.items():
                self._line(axes, policy, rows, "regret_mean")
                t, low, high = (_column(rows, k) for k in ("round", "regret_low", "regret_high"))
                axes.fill_between(
                    t, low, high, color=self._styles[policy]["color"], alpha=0.15, linewidth=0
                )
            if logarithmic and (finals := _positive_finals(curves)):
                axes.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(min(finals))))
                axes.yaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            axes.set(xlabel="round", ylabel=f"{label}, 95% band", xlim=0, ylim=0)
        return self._with_legend(figure)

    def differences(self) -> Figure:
        first, *others = self._styles
        labels = [_label(name, 32) for name in others]
        step = max(0.4, 0.19 * _height(labels))
        figure, panels = self._panel_for_each_scenario(1.5 + step * len(others), width=6.0)
        for row in self._results.differences:
            if row["policy"] == first:
                axes, y = panels[row["scenario"]], others.index(row["versus"])
                colour = self._styles[row["versus"]]["color"]
                axes.plot([-row["difference_low"], -row["difference_high"]], [y, y], color=colour)
                axes.plot(-row["difference_mean"], y, "o", color=colour, markersize=4)
        for axes in panels.values():
            if not others:
                axes.text(0.5, 0.5, "there is no other policy", ha="center", color="grey")
                axes.set_axis_off()
                continue
            axes.axvline(0, color="black", linewidth=0.8)
            axes.set_yticks(range(len(others)), labels, fontsize=9)
            axes.xaxis.set_major_locator(MaxNLocator(4))
            axes.set(ylim=(len(others), -1), xlabel=_label(f"regret minus that of {first}"))
        return figure

    def traces(self) -> Figure:
        figure = _figure(len(self._scenarios), len(_TRACES), _PANEL[0], 2.8)
        grid = figure.subplots(len(self._scenarios), len(_TRACES), squeeze=False)
        for scenario, panels in zip(self._scenarios, grid, strict=True):
            for (key, label), axes in zip(_TRACES.items(), panels, strict=True):
                traced = {p: r for p, r in self._curves[scenario].items() if r[-1][key] > 0}
                for policy, rows in traced.items():
                    self._line(axes, policy, rows, key)
                axes.set(title=_label(scenario), xlabel="round", ylabel=label)
                if traced:
                    _logarithmic(axes, both=key == "gamma")
                else:
                    axes.text(0.5, 0.5, "no policy has this trace", ha="center", color="grey")
                    axes.set(xticks=[], yticks=[])
        return self._with_legend(figure)

    def _panel_for_each_scenario(
        self, height: float, width: float = _PANEL[0]
    ) -> tuple[Figure, dict[str, Axes]]:
        count = len(self._scenarios)
        across = 2 if count == 4 else min(count, 3)
        down = math.ceil(count / across)
        figure = _figure(down, across, width, height)
        panels = {
            name: figure.add_subplot(down, across, i, title=_label(name))
            for i, name in enumerate(self._scenarios, 1)
        }
        return figure, panels

    def _line(self, axes: Axes, policy: str, rows: list[Row], key: str) -> None:
        axes.plot(_column(rows, "round"), _column(rows, key), **self._styles[policy])

    def _with_legend(self, figure: Figure) -> Figure:
        """Add a strip below the panels, as tall as the names need."""
        handles = [Line2D([], [], **style) for style in self._styles.values()]
        labels = [_label(name, 36) for name in self._styles]
        across = max(1, int(figure.get_figwidth() / 3.2))
        lines = math.ceil(len(labels) / across) * _height(labels)
        figure.set_figheight(figure.get_figheight() + 0.22 * lines + 0.1)
        figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False)
        return figure


def _figure(down: int, across: int, width: float, height: float) -> Figure:
    return Figure(figsize=(max(across * width, 7.0), down * height), layout="constrained")


def _logarithmic(axes: Axes, both: bool) -> None:
    axes.set_xscale("log")
    if both:
        axes.set_yscale("log", nonpositive="mask")
    else:
        axes.set_ylim(bottom=0)
    for axis in (axes.xaxis, axes.yaxis):  # The usual labels of a log axis are mathtext.
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def _positive_finals(curves: dict[str, list[Row]]) -> list[float]:
    return [rows[-1]["regret_mean"] for rows in curves.values() if rows[-1]["regret_mean"] > 0]


def _column(rows: list[Row], key: str) -> Floats:
    return np.array([row[key] for row in rows], dtype=np.float64)


def _label(name: str, width: int = 40) -> str:
    """Wrap a name. A very long one loses its middle, since a grid's values are at its end."""
    lines = textwrap.wrap(printable(name), width)
    return "\n".join(lines if len(lines) <= 4 else [f"{lines[0]}...", *lines[-3:]])


def _height(labels: Iterable[str]) -> int:
    """Count the lines of the tallest label."""
    return max((label.count("\n") + 1 for label in labels), default=1)


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    # The largest experiments are drawn smaller, to keep the image within 40 megapixels.
    dpi = min(110, math.sqrt(4e7 / (figure.get_figwidth() * figure.get_figheight())))
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()
