"""Numbers and node ids as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from ...core.arrays import Vector
from ...core.errors import InputError
from ..source import Source
from .cells import Cells

SPREADSHEET_ERROR = rb"#(?:N/A|[A-Z/0]{3,6}[!?])"  # It stands for a value, and is no comment.
TRUTH = {"false": False, "true": True}
HOLES = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[-+\u2212]?(\d+(\.\d*|,\d+)?|\.\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_value(text: str) -> bool:
    """Whether a cell is a number, or True or False."""
    return is_number(text) or text.lower() in TRUTH


def value_of(text: str) -> float:
    """Read one number for a guess at a file's layout; anything else is NaN."""
    if is_number(text):
        return float(text.replace(",", ".").replace("\u2212", "-"))
    return float(TRUTH.get(text.lower(), np.nan))


def is_count(cells: list[str]) -> bool:
    """Whether cells count up from 0 or 1, as pandas and R number rows and columns."""
    return any(cells == [str(start + k) for k in range(len(cells))] for start in (0, 1))


def is_plain_integer(text: str) -> bool:
    return _PLAIN_INTEGER.fullmatch(text) is not None


def normalised(name: str) -> str:
    """Give names that look the same one spelling, so that they are the same node or column."""
    return unicodedata.normalize("NFC", name).replace("\xa0", " ")


def label_finder(labels: Sequence[Hashable]) -> Callable[[Hashable], Hashable]:
    """Look names up by their exact spelling, then their normal one. Others stay as they are."""
    exact = {str(label): label for label in labels}
    normal = {normalised(text): label for text, label in exact.items()}
    return lambda name: exact.get(str(name), normal.get(normalised(str(name)), name))


def as_labels(ids: Sequence[str]) -> list[Hashable]:
    """Return integers if every id is a plain integer, and otherwise the text."""
    return [int(text) for text in ids] if all(map(is_plain_integer, ids)) else list(ids)


def parse_numbers(
    texts: list[str], fail: Callable[[int, str], InputError], *, grouping: str = ","
) -> Vector:
    """Convert cells that share one decimal mark. ``fail(k, reason)`` blames cell ``k``.

    ``grouping`` has the marks that might group thousands, which makes 1,250 ambiguous.
    """
    joined = "\0".join(texts)
    cleaned = texts
    if "," in joined or "\u2212" in joined:
        cleaned = joined.replace(",", ".").replace("\u2212", "-").split("\0")
    try:
        values = np.fromiter(map(float, cleaned), np.float64, len(texts))
    except ValueError:
        values = np.array([value_of(text) for text in texts])
    finite = np.isfinite(values)
    if "_" in joined:  # Python would read 1_2 as twelve.
        finite &= ["_" not in text for text in texts]
    if not finite.all():
        k = int(finite.argmin())
        advice = "is not a finite number; write a plain one, such as 1234.5"
        raise fail(k, f"{texts[k]!r:.60} {advice}" if texts[k] else "a number is missing")
    if any(mark in joined for mark in grouping):
        _check_decimal_marks(texts, fail)
    return values


def probabilities(source: Source, cells: Cells, advice: str) -> Vector:
    """Convert cells that must each hold a number in [0, 1]."""
    whole, plain = cells.integers()
    values = whole.astype(np.float64)
    rest = cells[~plain]
    values[~plain] = parse_numbers(
        rest.texts(), lambda k, reason: source.error(reason, rest.line(k)), grouping=""
    )
    outside = (values < 0) | (values > 1)
    if outside.any():
        k = int(outside.argmax())
        message = f"{cells.text(k):.60} is not a probability in [0, 1]; {advice}"
        raise source.error(message, cells.line(k))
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
