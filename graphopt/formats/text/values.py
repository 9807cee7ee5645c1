"""Numbers and node ids as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress

import numpy as np

from ...core.arrays import Vector
from ...core.errors import InputError
from ...core.spelling import edge_value, is_plain_integer, value_of
from ..source import line_error
from .cells import Cells

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def values_of(cells: Cells) -> Vector:
    """Read each cell as `edge_value` does."""
    whole, plain = cells.integers()
    values = whole.astype(np.float64)
    values[~plain] = _floats(cells[~plain].texts(), edge_value)
    return values


def _floats(texts: list[str], read: Callable[[str], float]) -> Vector:
    """Convert cells quickly if all are numbers, and otherwise each by ``read``."""
    joined = "\0".join(texts)
    if "_" not in joined:  # Python would read 1_2 as twelve.
        with suppress(ValueError):
            pointed = joined.replace(",", ".").split("\0") if "," in joined else texts
            return np.fromiter(map(float, pointed), np.float64, len(texts))
    return np.fromiter(map(read, texts), np.float64, len(texts))


def zeros_of(cells: Cells) -> Vector:
    """Read just enough of a column of counts to find its zeros. The others are infinite."""
    values, small = np.full(len(cells), np.inf), cells.begin_with(b"0.-")
    values[small] = values_of(cells[small])
    return values


def normalised(name: str) -> str:
    """Give names that look the same one spelling, so that they are the same node or column."""
    return unicodedata.normalize("NFC", name).replace("\xa0", " ")


def label_finder(labels: Sequence[Hashable]) -> Callable[[Hashable], Hashable]:
    """Look names up by their exact spelling, then their normal one, in which 7.0 is 7."""
    exact = {str(label): label for label in labels}
    normal = {normalised(text): label for text, label in exact.items()}

    def find(name: Hashable) -> Hashable:
        if (text := str(name)) in exact:
            return exact[text]
        return normal.get(re.sub(r"^(-?\d+)[.,]0+$", r"\1", normalised(text)), name)

    return find


def as_labels(ids: Sequence[str]) -> list[Hashable]:
    """Return integers if every id is a plain integer, and otherwise the text."""
    return [int(text) for text in ids] if all(map(is_plain_integer, ids)) else list(ids)


def parse_numbers(
    texts: list[str], fail: Callable[[int, str], InputError], separator: str
) -> Vector:
    """Convert cells that share one decimal mark. ``fail(k, reason)`` blames cell ``k``.

    A comma might group thousands, and between semicolons so might a point.
    """
    values = _floats(texts, value_of)
    if not (finite := np.isfinite(values)).all():
        k = int(finite.argmin())
        advice = "is not a finite number; write a plain one, such as 1234.5"
        raise fail(k, f"{texts[k]!r:.60} {advice}" if texts[k] else "a number is missing")
    if any(mark in "".join(texts) for mark in (",." if separator == ";" else ",")):
        _check_decimal_marks(texts, fail)
    return values


def probabilities(cells: Cells, advice: str) -> Vector:
    """Convert cells that must each hold a number in [0, 1]."""
    values = values_of(cells)
    if (outside := ~((values >= 0) & (values <= 1))).any():
        k = int(outside.argmax())
        message = f"{cells.texts()[k] or 'an empty cell':.60} is not a probability in [0, 1]"
        raise line_error(f"{message}; {advice}", cells.lines[k])
    return values


def _check_decimal_marks(texts: list[str], fail: Callable[[int, str], InputError]) -> None:
    """Refuse a mix of points and commas, or a mark that could always be grouping thousands."""
    marked = [k for k, text in enumerate(texts) if "," in text or "." in text]
    first = texts[marked[0]]
    for k in marked:
        if ("," in texts[k]) != ("," in first):
            raise fail(k, f"{texts[k]!r} and {first!r} have different decimal marks; use one")
    if all(_GROUPED.fullmatch(texts[k]) for k in marked):
        whole = first.replace(",", "").replace(".", "")
        advice = f"write {whole} if it groups thousands, or {first}0 if it is a fraction"
        raise fail(marked[0], f"{first!r} is ambiguous; {advice}")
