"""A figure of panels, as wide as a printed page, drawn without pyplot and its global state."""

import io
import math
import textwrap
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from rich.cells import cell_len

from .style import Style

WIDTH = 7.0  # Inches.
LETTER = 0.066  # The width of a letter, and the height of a line.
LINE = 0.135
MAKER = "graphbandit report"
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
    labels = [style.label(title, int((room - 0.3 * (not margin)) / LETTER)) for title in titles]
    down = math.ceil(len(titles) / across)
    height = (height or min(0.7 * room, 3.2)) + LINE * lines(labels)
    figure = Sheet(figsize=(width, down * height + 0.3), layout="constrained")
    grid = figure.add_gridspec(down, across)
    places = (grid[divmod(i, across)] for i in range(len(titles)))
    return figure, [figure.add_subplot(p, title=t) for p, t in zip(places, labels, strict=True)]


def add_key(figure: Figure, style: Style, policies: Iterable[str], note: str = "") -> None:
    """Add a legend and a note below the panels, and make the figure taller by as much."""
    width, names = figure.get_figwidth(), list(policies)
    labels = [style.label(name, 36) for name in names]
    fitting = (
        down
        for down in range(1, len(names))
        if sum(inches(part) + 0.48 for part in _split(labels, down)) < width
    )
    down = next(fitting, len(names))
    text = "\n".join(textwrap.wrap(style.text(note), int(width / 0.056)))
    foot = 0.12 * lines([text]) + 0.06 if note else 0.0
    heights = (sum(LINE * lines([x]) + 0.035 for x in part) for part in _split(labels, down))
    strip = foot + max(heights, default=0) + 0.1
    height = figure.get_figheight() + strip
    figure.set_figheight(height)
    figure.set_layout_engine("constrained", rect=(0, strip / height, 1, 1 - strip / height))
    figure.text(0.5, 0.05 / height, text, ha="center", va="bottom", size=7, color="#555555")
    if names:
        handles = [Line2D([], [], **style.looks[name]) for name in names]
        across, anchor = math.ceil(len(names) / down), (0.5, foot / height)
        figure.legend(handles, labels, ncols=across, loc="lower center", bbox_to_anchor=anchor)


def _split(labels: list[str], down: int) -> list[list[str]]:
    """Deal labels into the columns of a legend with this many rows, as matplotlib does."""
    parts = np.array_split(np.arange(len(labels)), math.ceil(len(labels) / down)) if labels else []
    return [[labels[i] for i in part] for part in parts]


def lines(labels: Iterable[str]) -> int:
    """Count the lines of the tallest label."""
    return max((label.count("\n") + 1 for label in labels), default=1)


def inches(labels: Iterable[str]) -> float:
    """Estimate the width of the widest label."""
    parts = (line for label in labels for line in label.split("\n"))
    return LETTER * max(map(cell_len, parts), default=0)
