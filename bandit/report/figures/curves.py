"""Figures of lines: regret and traces against rounds, and final regret against a grid's number."""

from collections import defaultdict
from collections.abc import Mapping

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
from .scales import Panel, Scale, scales_for, tick
from .style import Style

_TRACES = {"candidates": "candidates", "exploration_set": "exploration set", "gamma": "gamma"}
_BAND_REPEATS, _BAND_CURVES = 5, 6  # With fewer repeats or more curves, bands hide the lines.
_BAND_DEPTH = 4  # On a logarithmic axis a band ends at the mean over this.
_MARKERS = 3  # On each curve.
_THICKNESS = 0.007  # That of a line, as a share of its panel's height.

Curves = dict[str, list[Row]]


def regret(tables: Tables, style: Style) -> Figure:
    """Draw mean regret against rounds, with a panel for each scenario."""
    curves = _curves(tables)
    if not curves:
        return blank("No run has finished.")
    banded, across = _shows_intervals(tables, curves), columns_for(len(curves))
    figure, axes = panels(style, list(curves), across)
    scales = _scales(curves, problems(tables), banded, finals_only=True)
    for i, (panel, (scenario, own)) in enumerate(zip(axes, curves.items(), strict=True)):
        scales[scenario].apply(panel, "y")
        _lines(panel, style, own, "round", "regret_mean")
        if banded:
            _bands(panel, style, own, scales[scenario])
        panel.set_xlim(0, next(iter(own.values()))[-1]["round"])
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5]))
        panel.xaxis.set_major_formatter(tick)
        panel.set_xlabel("round" if i + across >= len(axes) else "")
        panel.set_ylabel("" if i % across else "regret")
    note = _note(tables, scales)
    if banded:
        note += _intervals("Bands", curves, scales)
    add_key(figure, style, grouped(tables.curves, "policy"), note)
    return figure


def grid(tables: Tables, style: Style) -> Figure:
    """Draw final regret against the number that a grid varies, with a panel for each sweep."""
    found, finals = sweeps(tables.scenarios), grouped(tables.summary, "scenario")
    curves = {
        str(i): grouped(
            [row | {"x": x} for s, x in sweep.values.items() for row in finals.get(s, [])], "policy"
        )
        for i, sweep in enumerate(found)
    }
    across = columns_for(len(found))
    figure, axes = panels(style, [sweep.title for sweep in found], across)
    swept = restricted(tables, list(style.looks), [s for sweep in found for s in sweep.values])
    barred, problem = _shows_intervals(swept, curves), problems(tables)
    along = {str(i): tuple(problem[s] for s in sweep.values) for i, sweep in enumerate(found)}
    scales = _scales(curves, along, barred, finals_only=False)
    for panel, sweep, (name, own) in zip(axes, found, curves.items(), strict=True):
        scales[name].apply(panel, "y", 8)
        values = list(sweep.values.values())
        steps = np.diff(values)
        if 0 < 8 * values[0] <= values[-1] and steps[-1] > 1.5 * steps[0]:
            panel.set_xscale("log")
            panel.minorticks_off()
        panel.xaxis.set_major_locator(FixedLocator(values, nbins=max(4, 12 // across)))
        panel.xaxis.set_major_formatter(tick)
        _lines(panel, style, own, "x", "regret_mean", every_point=True)
        if barred:
            _bars(panel, style, own, scales[name])
        panel.set(xlabel=style.label(sweep.label), ylabel="final regret")
    note = _note(swept, scales)
    if barred:
        note += _intervals("Bars", curves, scales)
    add_key(figure, style, dict.fromkeys(p for own in curves.values() for p in own), note)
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
    problem = problems(tables)
    seen: dict[tuple[str, str], list[float]] = defaultdict(list)
    for (scenario, key), own in traced.items():
        for rows in own.values():
            seen[problem[scenario], key] += [row[key] for row in rows if row[key] > 0]
    across = len(keys) * (2 if len(scenarios) > 8 or len(keys) == 1 < len(scenarios) else 1)
    figure, axes = panels(style, [scenario for scenario, _ in places], across)
    for i, (panel, (scenario, key)) in enumerate(zip(axes, places, strict=True)):
        if (scenario, key) not in traced:
            panel.set_visible(False)
            continue
        values = seen[problem[scenario], key]
        Scale("log", min(values) / 1.3, max(values) * 1.3).apply(panel, "y")
        horizon = next(iter(traced[scenario, key].values()))[-1]["round"]
        Scale("log", 1, max(horizon, 2)).apply(panel, "x", 6)
        _lines(panel, style, traced[scenario, key], "round", key)
        panel.set(xlabel="round" if i + across >= len(axes) else "", ylabel=_TRACES[key])
    drawn = {policy for own in traced.values() for policy in own}
    add_key(figure, style, [policy for policy in style.looks if policy in drawn])
    return figure


def _curves(tables: Tables) -> dict[str, Curves]:
    return {s: grouped(rows, "policy") for s, rows in grouped(tables.curves, "scenario").items()}


def _scales(
    curves: dict[str, Curves], problem: Mapping[str, object], banded: bool, *, finals_only: bool
) -> dict[str, Scale]:
    """Choose each panel's scale for regret, given its problem."""
    shown = {}
    for name, own in curves.items():
        rows = [row for curve in own.values() for row in curve]
        marked = [curve[-1] for curve in own.values()] if finals_only else rows
        extent = [row["regret_mean"] for row in rows]
        if banded:
            extent += [row["regret_high"] for row in rows]
            extent += [row["regret_low"] for row in marked if row["regret_mean"] < 0]
        shown[name] = Panel(problem[name], [row["regret_mean"] for row in marked], extent)
    return scales_for(shown)


def _lines(
    axes: Axes, style: Style, curves: Curves, x: str, y: str, every_point: bool = False
) -> None:
    """Draw curves so that none hides another: equal ones alternate, and markers are staggered."""
    points = {policy: (_column(rows, x), _column(rows, y)) for policy, rows in curves.items()}
    if axes.get_yscale() == "log":
        points = {p: (xs, np.where(ys > 0, ys, np.nan)) for p, (xs, ys) in points.items()}
    bundles = _bundles(axes, points)
    for i, (policy, (xs, ys)) in enumerate(points.items()):
        turn, count = bundles[policy].index(policy), len(bundles[policy])
        look = dict(style.looks[policy])
        if count > 1:
            look["linestyle"] = (4 * turn, (4, 4 * (count - 1)))
        if every_point:  # Markers in one place nest, the last being the smallest.
            look["markersize"] = 4.5 + 2.5 * min(count - 1, 2) * (1 - turn / max(count - 1, 1))
        else:
            places = _along(axes, xs, (np.arange(_MARKERS) + (i + 0.6) / len(points)) / _MARKERS)
            at = np.searchsorted(xs, places).clip(max=len(xs) - 1)
            xs, ys = np.insert(xs, at, places), np.insert(ys, at, np.interp(places, xs, ys))
            look["zorder"] = 2.4 - i / 1000  # A file tends to list what matters most first.
            look["markevery"] = (at + np.arange(_MARKERS)).tolist()
        axes.plot(xs, ys, label=policy, **look)
    axes.grid(axis="y")


def _bands(axes: Axes, style: Style, curves: Curves, scale: Scale) -> None:
    for policy, rows in curves.items():
        (low, high), colour = _ends(rows, scale), style.looks[policy]["color"]
        axes.fill_between(_column(rows, "round"), low, high, color=colour, alpha=0.15, lw=0)


def _bars(axes: Axes, style: Style, curves: Curves, scale: Scale) -> None:
    for policy, rows in curves.items():
        xs, ends, colour = _column(rows, "x"), _ends(rows, scale), style.looks[policy]["color"]
        axes.vlines(xs, *ends, color=colour, lw=0.8, zorder=1.9)
        # Bars lie on top of one another, so each needs its ends marked.
        axes.scatter([xs, xs], ends, s=20, color=colour, marker="_", lw=0.8)


def _bundles(axes: Axes, points: dict[str, tuple[Floats, Floats]]) -> dict[str, list[str]]:
    """Return, for each curve, those that would be drawn on top of one another, itself included."""
    scale = axes.yaxis.get_transform()
    bottom, top = scale.transform(np.array(axes.get_ylim()))
    heights = {
        policy: scale.transform(np.interp(_along(axes, xs, np.linspace(0.1, 1, 19)), xs, ys))
        for policy, (xs, ys) in points.items()
    }
    bundles: dict[str, list[str]] = {}
    for policy, own in heights.items():
        near = (
            bundle
            for bundle in bundles.values()
            if np.mean(np.abs(heights[bundle[0]] - own) < _THICKNESS * (top - bottom)) > 0.9
        )
        bundles[policy] = next(near, [])
        bundles[policy].append(policy)
    return bundles


def _along(axes: Axes, xs: Floats, shares: Floats) -> Floats:
    """Return the points at these shares of a curve's width, as it is drawn."""
    first, last = xs[0], xs[-1]
    if axes.get_xscale() == "log":
        return np.asarray(first * (last / first) ** shares)
    return np.asarray(first + shares * (last - first))


def _ends(rows: list[Row], scale: Scale) -> tuple[Floats, Floats]:
    """Return the ends of the intervals, kept from flooding a logarithmic axis."""
    mean, low, high = (_column(rows, f"regret_{part}") for part in ("mean", "low", "high"))
    if scale.kind != "linear":
        low = np.where(mean > scale.unit, np.maximum(low, mean / _BAND_DEPTH), low)
    return low, high


def _shows_intervals(tables: Tables, curves: dict[str, Curves]) -> bool:
    few = max(map(len, curves.values())) <= _BAND_CURVES
    return few and all(r["repeats"] >= _BAND_REPEATS for r in tables.summary if r["repeats"])


def _intervals(noun: str, curves: dict[str, Curves], scales: dict[str, Scale]) -> str:
    cut = any(
        (_ends(rows, scales[name])[0] > _column(rows, "regret_low")).any()
        for name, own in curves.items()
        for rows in own.values()
    )
    ending = ", cut off at a quarter of the mean." if cut else "."
    return f" {noun} are 95% intervals{ending}"


def _note(tables: Tables, scales: dict[str, Scale]) -> str:
    note = f"Regret {regret_kind(tables.scenarios)}: {runs_averaged(tables)}"
    if any(scale.kind != "linear" for scale in scales.values()):
        note += ", on a log scale"
    if any(scale.kind == "symlog" for scale in scales.values()):
        note += " that is linear near zero"
    if len(set(scales.values())) > 1:
        note += ". Only panels of one problem share a scale"
    return f"{note}."


def _column(rows: list[Row], key: str) -> Floats:
    return np.array([row[key] for row in rows], dtype=np.float64)
