"""The layout of delimited text, judged from its first lines: edge lists, matrices and tables."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from ...core.edge_columns import named_ends
from ...core.scalars import listing
from ...core.spelling import is_number
from ..source import Source, counted
from .cells import SPACES, Rows, split_quoted
from .values import normalised

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", SPACES: "spaces"}
SAMPLE_ROWS = 100
_SAMPLE_BYTES = 2**18
_DECLARATION = re.compile(rb'"?sep=([\t;,| ])"?[\t;,]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^\s;,|])"(?:[^"]|"")*+"')
# A line goes on past a line end that lies inside a quoted cell.
_TEXT_LINE = re.compile(rb'(?:[^\n"]++|(?<![^\s;,|])"(?:[^"]++|"")*+"(?=[\s;,|])|")++')


class Line(NamedTuple):
    """One of a file's first lines. ``cells`` has no trailing empty cells."""

    number: int
    offset: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """A text, its separator, and a sample of its first lines that are not blank."""

    source: Source
    data: bytes
    separator: str
    sample: list[Line]

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        widths = [len(line.cells) for line in self.sample[len(self.sample) // 3 :]]  # Past titles.
        return max(widths, key=lambda width: (width > 1, widths.count(width)))

    @property
    def separators(self) -> str:
        return SEPARATORS[self.separator]

    @property
    def grouping(self) -> str:
        """The marks that might group thousands. Where semicolons separate cells, points do."""
        return ",." if self.separator == ";" else ","

    def rows(self, start: Line) -> Iterator[Rows]:
        """Yield the rows that are not blank, from a line of the sample on."""
        for rows in split_quoted(self.source, self.data, self.separator, start.offset):
            filled = rows.filled() > 0
            if filled.any():
                yield rows if filled.all() else rows[filled]

    def check_width(self, rows: Rows, width: int, advice: str, *needed: int) -> None:
        """Refuse a row of another width, or one that is empty in a column that is needed."""
        wrong = (rows.widths < width) | (rows.filled() > width)
        for j in needed:
            wrong |= rows.column(j).empty()
        if wrong.any():
            r = int(wrong.argmax())
            fault = f"is {counted(int(rows.widths[r]), 'cell')} separated by {self.separators}"
            if rows.widths[r] >= width >= rows.filled()[r]:
                fault = f"is empty in column {next(j for j in needed if not rows.texts(r)[j]) + 1}"
            message = f"{listing(rows.texts(r)):.200} {fault}; a row needs {width} cells, {advice}"
            raise self.source.error(message, rows.line(r))


def find_layout(source: Source, data: bytes) -> Layout:
    """Find the separator of a text, unless Excel's ``sep=`` line gives it."""
    declared = _DECLARATION.match(data)
    lines = list(_first_lines(data, declared.end() if declared else 0))
    texts = [text for _, _, text in lines]
    separator = declared[1].decode() if declared else _separator(texts)
    sample = [Line(number, offset, cells_of(text, separator)) for number, offset, text in lines]
    sample = [line for line in sample if line.cells]
    if not sample:
        raise source.error("the file has no data, only comments or empty cells")
    return Layout(source, data, separator, sample)


def find_column(source: Source, name: str, names: list[str], *, numbered: bool = True) -> int:
    """Look a column up by its name, in any letter case, or if ``numbered`` by its place from 1."""
    positions = {column: j for j, column in enumerate(names) if column}
    if name in positions:
        return positions[name]
    if numbered and name in map(str, range(1, len(names) + 1)):
        return int(name) - 1
    folded = normalised(name).strip().casefold()
    alike = [j for column, j in positions.items() if column.casefold() == folded]
    if len(alike) == 1:
        return alike[0]
    spellings = {column.casefold(): column for column in positions}
    nearest = get_close_matches(folded, spellings, n=1)
    hint = f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    known = listing(list(positions), 12)
    raise source.error(f"no column is named {name!r:.60}; the choices are {known}{hint}")


def _first_lines(data: bytes, start: int) -> Iterator[tuple[int, int, str]]:
    number, position, count, size = 1, 0, 0, 0
    for match in _TEXT_LINE.finditer(data, start):
        if not match[0].strip(b" \t;,"):
            continue
        number += data.count(b"\n", position, match.start())
        position, count, size = match.start(), count + 1, size + len(match[0])
        yield number, position, normalised(match[0].decode())
        if count == SAMPLE_ROWS or (size > _SAMPLE_BYTES and count >= 12):
            return


def cells_of(text: str, separator: str) -> list[str]:
    cells = text.split(None if separator == SPACES else separator)
    if '"' in text:
        text = text.replace("\t", " ").strip() if separator == SPACES else text
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # The full reading reports it, with its line.
            cells = [text]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(texts: list[str]) -> str:
    body = texts[len(texts) // 3 :]  # Past any titles.
    numeric = [text for text in body if len(row := text.split()) > 1 and all(map(is_number, row))]
    if 2 * len(numeric) > len(body):
        # Columns of numbers may be aligned with any mix of spaces and tabs.
        tabbed = all(cells_of(text.strip(), "\t") == text.split() for text in numeric)
        spaced_header = any("\t" not in text and named_ends(text.split()) for text in texts[:1])
        return "\t" if tabbed and not spaced_header else SPACES
    found = [mark for mark in "\t;,|" if _divides(mark, body)]
    if "," in found[1:] and not _divides(",", [re.sub(r"\d,\d", "", text) for text in body]):
        found.remove(",")  # They are decimal commas.
    return max(found, key=lambda mark: _agreement(mark, texts), default=SPACES)


def _divides(separator: str, texts: list[str]) -> bool:
    marked = [text for text in texts if separator in _QUOTED.sub("", text)]
    return 2 * sum(len(cells_of(text, separator)) > 1 for text in marked) >= len(texts) > 0


def _agreement(separator: str, texts: list[str]) -> int:
    """Count the lines that this separator divides."""
    return sum(len(cells_of(text + separator + "end", separator)) > 2 for text in texts)
