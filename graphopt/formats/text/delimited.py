"""The layout of delimited text, judged from its first lines: edge lists, matrices and tables."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...core.errors import InputError
from ...core.scalars import choice, listing
from ...core.spelling import is_number
from ..source import counted, line_at, line_error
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

    data: bytes
    separator: str
    sample: list[Line]

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        widths = [len(line.cells) for line in self.sample[len(self.sample) // 3 :]]  # Past titles.
        return max(widths, key=lambda width: (width > 1, widths.count(width)))

    def notes(self, first: Line) -> list[str]:
        """Say how the text is read, from this line on."""
        notes = [f"separated by {SEPARATORS[self.separator]}"]
        if titles := self.sample.index(first):
            notes.append(f"{counted(titles, 'title line')} skipped")
        return notes

    def rows(self, start: Line) -> Iterator[Rows]:
        """Yield the rows that are not blank, from a line of the sample on."""
        for rows in split_quoted(self.data, self.separator, start.offset):
            filled = rows.filled() > 0
            if filled.any():
                yield rows if filled.all() else rows[filled]

    def check_width(self, rows: Rows, width: int, advice: str) -> None:
        if (wrong := (rows.widths < width) | (rows.filled() > width)).any():
            r = int(wrong.argmax())
            found = f"{listing(rows.texts(r)):.200} is {counted(int(rows.widths[r]), 'cell')}"
            need = f"a row needs {width}, separated by {SEPARATORS[self.separator]}"
            raise line_error(f"{found}; {need}. {advice}", rows.lines[r])


def find_layout(data: bytes) -> Layout:
    """Find the separator of a text, unless Excel's ``sep=`` line gives it."""
    declared = _DECLARATION.match(data)
    texts = dict(_first_lines(data, declared.end() if declared else 0))
    separator = declared[1].decode() if declared else _separator(list(texts.values()))
    rows = {offset: cells_of(text, separator) for offset, text in texts.items()}
    sample = [Line(line_at(data, offset), offset, cells) for offset, cells in rows.items() if cells]
    if not sample:
        raise InputError("the file has no data, only comments or empty cells")
    return Layout(data, separator, sample)


def find_column(name: str, names: list[str], *, numbered: bool = True) -> int:
    """Look a column up by its name, in any letter case, or if ``numbered`` by its place from 1."""
    if name not in names:
        if numbered and name in map(str, range(1, len(names) + 1)):
            return int(name) - 1
        alike = [each for each in names if each.casefold() == normalised(name).strip().casefold()]
        name = alike[0] if len(alike) == 1 else name
    return names.index(choice(name, "column", filter(None, names)))


def _first_lines(data: bytes, start: int) -> Iterator[tuple[int, str]]:
    """Yield the offset and the text of each line of the sample."""
    lines = (line for line in _TEXT_LINE.finditer(data, start) if line[0].strip(b" \t;,"))
    for count, line in enumerate(lines, 1):
        yield line.start(), normalised(line[0].decode())
        if count == SAMPLE_ROWS or (line.end() > _SAMPLE_BYTES and count >= 12):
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
    """Choose the mark that is on the most lines, if it divides half of them, or else spaces."""
    texts = [_QUOTED.sub("cell", text) for text in texts]
    body = texts[len(texts) // 3 :]  # Past any titles.
    numeric = [text for text in body if len(row := text.split()) > 1 and all(map(is_number, row))]
    if 2 * len(numeric) > len(body):
        # Columns of numbers may be aligned with any mix of spaces and tabs.
        tabbed = all(cells_of(text.strip(), "\t") == text.split() for text in numeric)
        spaced_header = "\t" not in texts[0] and len(texts[0].split()) == len(numeric[0].split())
        return "\t" if tabbed and not spaced_header else SPACES
    found = [mark for mark in "\t;,|" if _divides(mark, body)]
    if "," in found[1:] and not _divides(",", [re.sub(r"\d,\d", "", text) for text in body]):
        found.remove(",")  # They are decimal commas.
    return max(found, key=lambda mark: sum(mark in text for text in texts), default=SPACES)


def _divides(separator: str, texts: list[str]) -> bool:
    return 2 * sum(separator in text.rstrip(separator + " ") for text in texts) >= len(texts) > 0
