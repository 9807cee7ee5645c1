"""Scales on which good policies can be told apart, however bad the worst one is."""

import math
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

_LINEAR_SPAN = 25  # Past this ratio a linear axis presses the least value against zero.
_MOST_DECADES = 6


class Panel(NamedTuple):
    """A panel, the problem that it shows, and the values that must be told apart in it."""

    axes: Axes
    problem: Hashable
    marks: Iterable[float]


def share_scales(panels: list[Panel], axis: Literal["x", "y"]) -> str:
    """Give the panels of each problem one scale, and return what a reader must know of them."""
    problems: dict[Hashable, list[Panel]] = {}
    for panel in panels:
        problems.setdefault(panel.problem, []).append(panel)
    note = " Only panels of one problem share a scale." if len(problems) > 1 else ""
    logarithmic = False
    for first, *others in problems.values():
        for panel in others:
            getattr(panel.axes, f"share{axis}")(first.axes)
        sizes = [abs(x) for p in (first, *others) for x in p.marks if 0 < abs(x) < math.inf]
        ruler = getattr(first.axes, f"{axis}axis")
        if sizes and max(sizes) > _LINEAR_SPAN * min(sizes):
            least = max(min(sizes), max(sizes) / 10**_MOST_DECADES)
            unit, logarithmic = 10.0 ** math.floor(math.log10(least)), True
            getattr(first.axes, f"set_{axis}scale")("symlog", linthresh=unit, linscale=0.5)
        else:
            ruler.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ruler.set_major_formatter(tick)
        first.axes.autoscale(axis=axis)
    return f"{note} Uneven scales are logarithmic, but linear near zero." if logarithmic else note


def tick(value: float, _position: object = None) -> str:
    """Write a number on an axis, briefly, and without the mathtext that is switched off."""
    if abs(value) >= 1000:
        return EngFormatter(sep="").format_eng(value)
    return f"{round(value, 12) + 0.0:g}".replace("-", "\N{MINUS SIGN}")
