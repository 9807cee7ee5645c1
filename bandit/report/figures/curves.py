"""Figures of lines: regret and traces against rounds, and final regret against a grid's number."""

from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator

from ...arrays import Floats
from ..ranking import Row
from ..sentences import regret_kind, runs_averaged
from ..sweeps import sweeps
from ..tables import Tables, grouped, problems, restricted
from .panels import add_key, blank, columns_for, panels
from .scales import Panel, share_scales, tick
from .style import Style

_TRACES = {"candidates": "candidates", "exploration_set": "exploration set", "gamma": "gamma"}
_BAND_REPEATS, _BAND_CURVES = 5, 6  # With fewer repeats or more curves, bands hide the lines.
_MARKER_GAP = 0.3  # Between a curve's markers, as a share of the panel's diagonal.

Curves: TypeAlias = dict[str, list[Row]]


def regret(tables: Tables, style: Style) -> Figure:
    """Draw mean regret against rounds, with a panel for each scenario."""
    curves, problem, shown = _curves(tables), problems(tables), []
    if not curves:
        return blank("No run has finished.")
    banded, across = _shows_intervals(tables), columns_for(len(curves))
    figure, axes = panels(style, list(curves), across)
    for i, (panel, (scenario, own)) in enumerate(zip(axes, curves.items(), strict=True)):
        _lines(panel, style, own, "round", "regret_mean", banded=banded)
        finals = [rows[-1] for rows in own.values()]
        shown.append(Panel(panel, problem[scenario], _column(finals, "regret_mean")))
        panel.set_xlim(0, finals[0]["round"])
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5]))
        panel.set_xlabel("round" if i + across >= len(axes) else "")
        panel.set_ylabel("" if i % across else "regret")
    note = _note(tables) + share_scales(shown, "y")
    add_key(figure, style, grouped(tables.curves, "policy"), note)
    return figure


def grid(tables: Tables, style: Style) -> Figure:
    """Draw final regret against the number that a grid varies, with a panel for each sweep."""
    found, finals = sweeps(tables.scenarios), grouped(tables.summary, "scenario")
    swept = restricted(tables, list(style.looks), [s for sweep in found for s in sweep.values])
    problem, shown, across = problems(tables), [], columns_for(len(found))
    figure, axes = panels(style, [sweep.title for sweep in found], across)
    for panel, sweep in zip(axes, found, strict=True):
        rows = [row | {"x": x} for s, x in sweep.values.items() for row in finals.get(s, [])]
        values = list(sweep.values.values())
        steps = np.diff(values)
        if 0 < 8 * values[0] <= values[-1] and steps[-1] > 1.5 * steps[0]:
            panel.set_xscale("log")
        panel.xaxis.set_major_locator(FixedLocator(values, nbins=max(4, 12 // across)))
        own = grouped(rows, "policy")
        _lines(panel, style, own, "x", "regret_mean", banded=_shows_intervals(swept))
        along = tuple(problem[scenario] for scenario in sweep.values)
        shown.append(Panel(panel, along, _column(rows, "regret_mean")))
        panel.set(xlabel=style.label(sweep.label), ylabel="final regret")
    add_key(
        figure, style, grouped(swept.summary, "policy"), _note(swept) + share_scales(shown, "y")
    )
    return figure


def traces(tables: Tables, style: Style) -> Figure:
    """Draw what policies report of themselves, leaving out the panels that none has."""
    traced = {
        (scenario, key): kept
        for scenario, own in _curves(tables).items()
        for key in _TRACES
        if (kept := {p: rows for p, rows in own.items() if (_column(rows, key) > 0).any()})
    }
    if not traced:
        return blank("No policy reports candidates, an exploration set or gamma.")
    scenarios = list(dict.fromkeys(scenario for scenario, _ in traced))
    keys = [key for key in _TRACES if any((scenario, key) in traced for scenario in scenarios)]
    places = [(scenario, key) for scenario in scenarios for key in keys]
    across = len(keys) * (2 if len(scenarios) > 8 or len(keys) == 1 < len(scenarios) else 1)
    figure, axes = panels(style, [scenario for scenario, _ in places], across)
    problem, shown = problems(tables), []
    for i, (panel, (scenario, key)) in enumerate(zip(axes, places, strict=True)):
        own = traced.get((scenario, key), {})
        panel.set(visible=bool(own), xscale="log", ylabel=_TRACES[key])
        panel.set_xlabel("round" if i + across >= len(axes) else "")
        _lines(panel, style, own, "round", key, banded=False)
        values = [row[key] for rows in own.values() for row in rows]
        shown.append(Panel(panel, (problem[scenario], key), values))
    drawn = {policy for own in traced.values() for policy in own}
    add_key(figure, style, [p for p in style.looks if p in drawn], share_scales(shown, "y"))
    return figure


def _curves(tables: Tables) -> dict[str, Curves]:
    return {s: grouped(rows, "policy") for s, rows in grouped(tables.curves, "scenario").items()}


def _lines(axes: Axes, style: Style, curves: Curves, x: str, y: str, *, banded: bool) -> None:
    """Draw curves. Along rounds, markers are staggered, so that an equal curve still shows."""
    for i, (policy, rows) in enumerate(curves.items()):
        xs, ys, look = _column(rows, x), _column(rows, y), style.looks[policy]
        every = (_MARKER_GAP * (i + 0.5) / len(curves), _MARKER_GAP) if x == "round" else 1
        # A file tends to list what matters most first, so that goes on top.
        axes.plot(xs, ys, label=policy, markevery=every, zorder=2.4 - i / 1000, **look)
        if banded:
            low, high = _column(rows, "regret_low"), _column(rows, "regret_high")
            low = np.where(ys >= 0, np.maximum(low, 0), low)
            axes.fill_between(xs, low, high, color=look["color"], alpha=0.15, lw=0)
    axes.xaxis.set_major_formatter(tick)
    axes.minorticks_off()
    axes.grid(axis="y")


def _shows_intervals(tables: Tables) -> bool:
    finished = [row for row in tables.summary if row["repeats"]]
    few = all(len(rows) <= _BAND_CURVES for rows in grouped(finished, "scenario").values())
    return few and all(row["repeats"] >= _BAND_REPEATS for row in finished)


def _note(tables: Tables) -> str:
    note = f"Regret {regret_kind(tables.scenarios)}: {runs_averaged(tables)}."
    if _shows_intervals(tables):
        note += " Bands are 95% intervals, cut off at zero."
    return note


def _column(rows: list[Row], key: str) -> Floats:
    return np.array([row[key] for row in rows], dtype=np.float64)
