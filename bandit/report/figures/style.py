"""How figures look: a colour and a marker for each policy, and fonts for their names."""

import itertools
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib import font_manager

from ..sentences import printable, wrapped

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#222222", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#7b3fb5", "#8c510a", "#8a8a8a", "#8fb31d", "#c4124a", "#15307a", "#0a5c36"),
)
_MARKERS = "os^DvPX<>ph*d"  # With 14 colours and 13 markers, no pair comes twice in 182 policies.
FAMILY = "DejaVu Sans"  # It comes with matplotlib.
_LOCK = threading.Lock()  # All threads share matplotlib's settings.
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # A name may hold dollar signs.
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "figure.labelsize": 8,
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.5,
    "svg.hashsalt": "graphbandit",  # The same results give the same file.
    **{f"{axis}tick.labelsize": 7.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}


class Style:
    """The looks of some policies, and the fonts that their names and some other text need."""

    def __init__(self, policies: list[str], texts: Iterable[str]) -> None:
        looks = zip(policies, itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
        self.looks: dict[str, dict[str, Any]] = {
            policy: {"color": colour, "marker": marker} for policy, colour, marker in looks
        }
        letters = set(printable(" ".join(["regret", *policies, *texts])))
        self._fonts, self._missing = _fonts_for(letters)

    def text(self, words: str) -> str:
        """Spell out the characters that no font has, since boxes would all look alike."""
        return "".join(ascii(c)[1:-1] if c in self._missing else c for c in printable(words))

    def label(self, name: str, width: int = 40) -> str:
        """Wrap a name. A very long one loses its middle, since a grid's values are at its end."""
        lines = wrapped(self.text(name), width)
        return "\n".join(lines if len(lines) <= 4 else [f"{lines[0]}...", *lines[-3:]])

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Use our settings in place of the user's, for a while."""
        # Publishers ask for TrueType, as which not every other font can be embedded.
        fonts = {"font.family": self._fonts, "pdf.fonttype": 42 if self._fonts == [FAMILY] else 3}
        with _LOCK, matplotlib.style.context(["default", _SETTINGS | fonts]):
            yield


def _fonts_for(letters: set[str]) -> tuple[list[str], set[str]]:
    """Return the families in matplotlib's list that the letters need, and the letters none has."""
    families = []
    fonts = font_manager.fontManager.ttflist
    regular = {font.name for font in fonts if (font.weight, font.style) == (400, "normal")}
    for family in [FAMILY, *sorted(regular)]:
        if letters and "Last Resort" not in family:  # That one holds nothing but boxes.
            file = font_manager.findfont(font_manager.FontProperties(family=[family]))
            font = font_manager.get_font(file)
            if found := {letter for letter in letters if font.get_char_index(ord(letter))}:
                families.append(family)
                letters = letters - found
    return families, letters
