"""How numbers, gaps, totals and node names are written, in files and frames alike."""

import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias

from .errors import InputError
from .scalars import listing

# Writes an argument and its value for a message, as the caller would pass them.
Spell: TypeAlias = Callable[[str, object], str]

TRUTH = {"false": False, "true": True}
HOLES = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
SPREADSHEET_ERROR = r"#(?:N/A|[A-Z/0]{3,6}[!?])"
# NA is Namibia and None is a town, so neither is here.
_NO_NAME = re.compile(rf"\0({SPREADSHEET_ERROR}|N/A|n/a|NaN|nan|NULL|null|<NA>|\\N|-+|\?)\0")
_NUMBER = re.compile(r"[-+\u2212]?(\d+(\.\d*|,\d+)?|\.\d+)([eE][-+]?\d+)?")
_DECIMAL = re.compile(r"\0([-+]?\d{1,15}(?:\.\d*)?)(?=\0)")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
# "Total sales" and "Total (3)" head totals, but "Total Recall" is a name.
_TOTAL = re.compile(
    r"[\W_]*(?:(?i:(?:grand|sub)?[ -]?totals?|sum)(?: [a-z(].*| [A-Z]{2}.*)?"
    r"|(?i:all|overall|average|mean|gesamt|summe|totale|totaal|somme|suma))[\W_]*"
)


def keyword(name: str, value: object) -> str:
    return f"{name}={value!r}".replace("'", '"')


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def is_value(text: str) -> bool:
    """Whether a cell is a number, or True or False."""
    return is_number(text) or text.lower() in TRUTH


def value_of(text: str) -> float:
    """Read a number, or True or False. Anything else is NaN."""
    if is_number(text):
        return float(text.replace(",", ".").replace("\u2212", "-"))
    return float(TRUTH.get(text.lower(), math.nan))


def edge_value(text: str) -> float:
    """Read a cell beside an edge, which may also be a percentage, or yes or no."""
    if text.endswith("%"):
        return value_of(text[:-1].rstrip()) / 100
    return value_of({"yes": "1", "no": "0"}.get(text.lower(), text))


def are_values(cells: Sequence[str]) -> bool:
    """Whether a column has values, and nothing else but gaps."""
    filled = [cell for cell in set(cells) if cell.lower() not in HOLES]
    return bool(filled) and all(map(is_value, filled))


def is_plain_integer(text: str) -> bool:
    return _PLAIN_INTEGER.fullmatch(text) is not None


def is_count(cells: Sequence[str]) -> bool:
    """Whether cells count up from 0 or 1, as pandas and R number rows and columns."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, start)) for start in (0, 1))


def is_total(text: str) -> bool:
    return _TOTAL.fullmatch(text) is not None


def totals_error(evidence: str, spell: Spell) -> InputError:
    return InputError(
        f"the last row {evidence}. If it holds totals or a note, pass {spell('totals', True)} to "
        f"leave it out; if it is data, {spell('totals', False)}"
    )


def one_spelling(
    names: Sequence[Hashable], exact: bool | None, spell: Spell
) -> dict[Hashable, Hashable]:
    """Map each second spelling of a node to its first, and refuse what is probably no node.

    A list of edges declares no nodes, so a slip in a name would make a new one.
    """
    if exact or all(type(name) is int for name in names):
        return {}
    texts = list(map(str, names))
    joined, keep = "\0".join(["", *texts, ""]), spell("exact_names", True)
    if missing := _NO_NAME.search(joined):
        raise InputError(f"an end is {missing[1]!r}, a missing value; if it is a name, pass {keep}")
    numbers = {text: float(text) for text in _DECIMAL.findall(joined)}
    if fractions := [text for text, value in numbers.items() if 0 < value < 1]:
        raise InputError(
            f"{fractions[0]} would be a node, but looks like a probability. Put the ends first, "
            f"or if it is a name, pass {keep}"
        )
    folded = " ".join(unicodedata.normalize("NFKC", joined).casefold().split())
    keys: Sequence[object] = [key.strip().removesuffix(".") for key in folded.split("\0")[1:-1]]
    if len(keys) != len(names):  # A name holds the separator itself.
        keys = texts
    if numbers:
        keys = [numbers.get(text, key) for text, key in zip(texts, keys, strict=True)]
    if len(set(keys)) == len(names):
        return {}
    first: dict[object, Hashable] = {}
    chosen = {name: first.setdefault(key, name) for name, key in zip(names, keys, strict=True)}
    merged = {name: other for name, other in chosen.items() if other is not name}
    if exact is None:
        raise InputError(
            f"{listing(next(iter(merged.items()))[::-1])} differ only in case, spacing or type. If "
            f"such names are one node, pass {spell('exact_names', False)}; if two, {keep}"
        )
    return merged
