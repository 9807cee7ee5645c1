"""A figure of panels, as wide as a printed page, drawn without pyplot and its global state."""

import io
import math
import textwrap
from collections.abc import Iterable

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from rich.cells import cell_len

from ..sentences import MAKER
from .style import Style

WIDTH = 7.0  # Inches.
LETTER = 0.066  # The width of a letter, and the height of a line.
LINE = 0.135
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": MAKER},
    "pdf": {"Creator": MAKER, "CreationDate": None},
    "svg": {"Creator": MAKER, "Date": None},
}


class Sheet(Figure):
    """A matplotlib figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=120)


def rendered(figure: Figure, form: str, dpi: float = 200) -> bytes:
    """Return a figure as a file. The largest get fewer dots, to stay within 40 megapixels."""
    buffer = io.BytesIO()
    dpi = min(dpi, math.sqrt(4e7 / (figure.get_figwidth() * figure.get_figheight())))
    figure.savefig(buffer, format=form, dpi=dpi, metadata=_METADATA[form])
    return buffer.getvalue()


def blank(note: str) -> Figure:
    """Return a figure that says why there is nothing to draw."""
    figure = Sheet(figsize=(WIDTH, 0.5))
    figure.text(0.5, 0.5, note, ha="center", va="center", color="grey")
    return figure


def columns_for(count: int) -> int:
    """Return how many panels go side by side."""
    return count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4


def panels(
    style: Style, titles: list[str], across: int, height: float = 0, margin: float = 0
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a panel for each title, and ``margin`` inches for labels at the left."""
    width = max(WIDTH, margin + (1.6 if margin else 2.0) * across)
    room = (width - margin) / across
    labels = [style.label(title, int((room - 0.3) / LETTER)) for title in titles]
    down = math.ceil(len(titles) / across)
    height = (height or min(0.7 * room, 3.2)) + LINE * lines(labels)
    figure = Sheet(figsize=(width, down * height + 0.3), layout="constrained")
    grid = figure.add_gridspec(down, across)
    places = (grid[divmod(i, across)] for i in range(len(titles)))
    return figure, [figure.add_subplot(p, title=t) for p, t in zip(places, labels, strict=True)]


def add_key(figure: Figure, style: Style, policies: Iterable[str], note: str = "") -> None:
    """Add a legend above the panels and a note below, and make the figure taller by as much."""
    width, names = figure.get_figwidth(), list(policies)
    text = textwrap.fill(style.text(note), int(width / 0.056))
    added: list[Artist] = [figure.supxlabel(text, size=7, color="#555555")]
    if names:
        labels = [style.label(name, 36) for name in names]
        handles = [Line2D([], [], **style.looks[name]) for name in names]
        across = max(int(width / (inches(labels) + 0.5)), 1)
        added.append(figure.legend(handles, labels, ncols=across, loc="outside upper center"))
    height = sum(artist.get_window_extent().height for artist in added) / figure.dpi
    figure.set_figheight(figure.get_figheight() + height + 0.1)


def lines(labels: Iterable[str]) -> int:
    """Count the lines of the tallest label."""
    return max((label.count("\n") + 1 for label in labels), default=1)


def inches(labels: Iterable[str]) -> float:
    """Estimate the width of the widest label."""
    parts = (line for label in labels for line in label.split("\n"))
    return LETTER * max(map(cell_len, parts), default=0)
