"""The report's figures, by name. Importing this module imports matplotlib, which is slow."""

from collections.abc import Iterable

from matplotlib.figure import Figure

from ..sweeps import sweeps
from ..tables import Tables, grouped
from . import curves, outcomes
from .panels import rendered
from .style import Style

_PAINTERS = {
    "ranking": outcomes.ranking,
    "grid": curves.grid,
    "regret": curves.regret,
    "differences": outcomes.differences,
    "traces": curves.traces,
}


def figure(name: str, tables: Tables, whole: Tables) -> Figure:
    """Draw some of the ``whole`` results. Each policy looks as it does among them all."""
    style = _style(whole)
    with style.applied():
        return _PAINTERS[name](tables, style)


def draw(tables: Tables, formats: Iterable[str]) -> dict[str, dict[str, bytes]]:
    """Return each figure that these results have, as a file in each format."""
    style = _style(tables)
    files: dict[str, dict[str, bytes]] = {}
    with style.applied():
        for name, paint in _PAINTERS.items():
            if name != "grid" or sweeps(tables.scenarios):
                drawn, files[name] = paint(tables, style), {}
                for form in formats:
                    files[name][form] = rendered(drawn, form)
                    drawn.set_layout_engine("none")  # Laying out is half the work, and is done.
    return files


def _style(tables: Tables) -> Style:
    texts = [*grouped(tables.summary, "scenario")]
    texts += [sweep.title + sweep.key for sweep in sweeps(tables.scenarios)]
    return Style(list(grouped(tables.summary, "policy")), texts)
