"""Choose scales on which good policies can be told apart, however bad the worst one is."""

import math
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

_LINEAR_SPAN = 25  # Past this ratio a linear axis presses the least value against zero.
_MOST_DECADES = 7


class Panel(NamedTuple):
    """What a panel shows: ``marks`` to be told apart, and an ``extent`` of values to be reached."""

    problem: object
    marks: list[float]
    extent: list[float]


class Scale(NamedTuple):
    """A matplotlib scale and its ends. A ``symlog`` one is linear within ``unit`` of zero."""

    kind: Literal["linear", "log", "symlog"]
    low: float
    high: float
    unit: float = 0.0

    def apply(self, axes: Axes, name: Literal["x", "y"], most_ticks: int = 6) -> None:
        axis = axes.xaxis if name == "x" else axes.yaxis
        options = {"linthresh": self.unit, "linscale": 0.8} if self.kind == "symlog" else {}
        getattr(axes, f"set_{name}scale")(self.kind, **options)
        axes.set(**{f"{name}lim": (self.low, self.high)})
        if self.kind == "linear":
            axis.set_major_locator(MaxNLocator(most_ticks - 1, steps=[1, 2, 5, 10]))
        else:
            axis.set_major_locator(FixedLocator(self._ticks(most_ticks)))
        axis.set_minor_locator(NullLocator())
        # The usual formatter writes mathtext. Powers of ten side by side need short labels.
        short = name == "x" and self.kind != "linear"
        axis.set_major_formatter(FuncFormatter(_short_tick if short else tick))

    def _ticks(self, most: int) -> list[float]:
        least, greatest = self.unit or self.low, max(self.high, -self.low)
        powers = range(math.floor(math.log10(least)), math.ceil(math.log10(greatest)) + 1)
        for steps, stride in (((1, 2, 5), 1), ((1, 3), 1), *(((1,), n) for n in range(1, 99))):
            ticks = [step * 10.0**power for power in powers[stride - 1 :: stride] for step in steps]
            if self.kind == "symlog":
                below = [-t for t in reversed(ticks) if self.low < -2 * self.unit]
                ticks = [*below, 0.0, *ticks]
            ticks = [t for t in ticks if self.low <= t <= self.high]
            if len(ticks) <= most and (self.kind == "log" or len(steps) == 1):
                break
        return ticks


def tick(value: float, _position: object = None) -> str:
    """Write a number on an axis."""
    text = f"{value:,.10g}" if 1e-4 <= abs(value) < 1e7 or value == 0 else f"{value:.3g}"
    return text.replace("-", "\N{MINUS SIGN}")


def _short_tick(value: float, _position: object = None) -> str:
    for size, suffix in (1e6, "M"), (1e3, "k"):
        if size <= abs(value) < 1000 * size:
            return tick(value / size) + suffix
    return tick(value)


def scales_for(panels: dict[str, Panel], *, zero: bool = False) -> dict[str, Scale]:
    """Choose a scale for each panel, and the same for those of one problem.

    All are linear, or else none. A logarithmic scale stops a little below the least mark, unless
    it must show ``zero``.
    """
    pooled = {panel.problem: Panel(panel.problem, [], []) for panel in panels.values()}
    for panel in panels.values():
        pooled[panel.problem].marks.extend(filter(math.isfinite, panel.marks))
        pooled[panel.problem].extent.extend(filter(math.isfinite, panel.extent))
    spans = filter(None, map(_sizes, pooled.values()))
    linear = all(max(sizes) <= _LINEAR_SPAN * min(sizes) for sizes in spans)
    return {name: _scale(pooled[panel.problem], linear, zero) for name, panel in panels.items()}


def _sizes(panel: Panel) -> list[float]:
    return [abs(value) for value in panel.marks if value]


def _scale(panel: Panel, linear: bool, zero: bool) -> Scale:
    ends, sizes = [0.0, *panel.marks, *panel.extent], _sizes(panel)
    low, high, lowest_mark = min(ends), max(ends), min(panel.marks, default=0.0)
    if linear or not sizes:
        margin = 0.05 * (high - low) or 1.0
        return Scale("linear", low - margin if zero or lowest_mark <= 0 else low, high + margin)
    least = max(min(sizes), max(sizes) / 10**_MOST_DECADES)
    if lowest_mark >= least and not zero:
        return Scale("log", least / 3, 1.3 * high)
    unit = 10.0 ** math.floor(math.log10(least))
    return Scale("symlog", min(1.3 * low, -0.4 * unit), max(1.3 * high, unit), unit)
