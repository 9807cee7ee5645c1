"""Text cut into cells, a block of lines at a time, with no Python loop over lines.

A cell is a pair of offsets into its block. Blocks fit the processor's cache, and bound the memory
that parsing needs beyond the file and the result.
"""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Mask
from ..source import line_at, line_error

Bytes: TypeAlias = NDArray[np.uint8]
Integers: TypeAlias = NDArray[np.int64]

SPACES = " "  # As a separator: any run of spaces and tabs.
_BLOCK_BYTES = 2**18
_BLOCK_ROWS = 2**12
_MAX_DIGITS = 18  # Every such integer fits 64 bits.
_NEWLINE, _SPACE, _MINUS, _ZERO, _QUOTE = b'\n -0"'


@dataclass(frozen=True)
class Cells:
    """Cell ``k`` is ``data[starts[k]:ends[k]]``, on line ``lines[k]`` of the file."""

    data: Bytes
    starts: Integers
    ends: Integers
    lines: Integers

    def __len__(self) -> int:
        return self.starts.size

    def __getitem__(self, which: slice | Mask | Integers) -> Cells:
        return Cells(self.data, self.starts[which], self.ends[which], self.lines[which])

    def texts(self) -> list[str]:
        spans = self.ends - self.starts + 1
        stops = spans.cumsum()
        joined = self.data[np.arange(spans.sum()) + (self.ends + 1 - stops).repeat(spans)]
        joined[stops - 1] = 0  # No text has a zero byte.
        return unicodedata.normalize("NFC", str(joined.data, "utf-8")).split("\0")[:-1]

    def empty(self) -> Mask:
        return np.equal(self.starts, self.ends)

    def begin_with(self, characters: bytes) -> Mask:
        table = np.zeros(256, dtype=np.bool_)
        table[list(characters)] = True
        return table[self.data[self.starts]] & ~self.empty()

    def integers(self) -> tuple[Integers, Mask]:
        """Return the values, and which cells are plain integers: ``-7``, but not ``007``."""
        negative = self.data[self.starts] == _MINUS
        starts = self.starts + negative
        lengths = self.ends - starts
        plain = (lengths > 0) & (lengths <= _MAX_DIGITS)
        plain &= (self.data.take(starts, mode="clip") != _ZERO) | (self.ends - self.starts == 1)
        values = np.zeros(len(self), dtype=np.int64)
        for place in range(lengths.max(initial=0, where=plain), 0, -1):
            digits = self.data.take(self.ends - place, mode="clip") - np.uint8(_ZERO)
            digits *= lengths >= place
            plain &= digits < 10
            values *= 10
            values += digits
        return np.where(negative, -values, values), plain


@dataclass(frozen=True)
class Rows:
    """Row ``r`` is the ``widths[r]`` cells from ``first[r]`` on, and is on line ``lines[r]``."""

    data: Bytes
    starts: Integers
    ends: Integers
    first: Integers
    widths: Integers
    lines: Integers

    def __len__(self) -> int:
        return self.first.size

    def __getitem__(self, which: slice | Mask) -> Rows:
        kept = self.first[which], self.widths[which], self.lines[which]
        return Rows(self.data, self.starts, self.ends, *kept)

    def texts(self, r: int) -> list[str]:
        return self[r : r + 1 or None].cells().texts()

    def column(self, j: int) -> Cells:
        """Return each row's cell ``j``, which is empty where the row is too short."""
        starts = self.starts.take(self.first + j, mode="clip")
        ends = self.ends.take(self.first + j, mode="clip")
        return Cells(self.data, starts, np.where(self.widths > j, ends, starts), self.lines)

    def columns(self, which: Integers) -> Cells:
        """Return the cells of some columns, row after row. Every row must have them."""
        places = (self.first[:, None] + which).ravel()
        lines = self.lines.repeat(which.size)
        return Cells(self.data, self.starts[places], self.ends[places], lines)

    def cells(self, start: int = 0) -> Cells:
        """Return the cells from a column on, row after row."""
        counts = (self.widths - start).clip(min=0)
        shifts = self.first + start - (counts.cumsum() - counts)
        which = np.arange(counts.sum()) + shifts.repeat(counts)
        return Cells(self.data, self.starts[which], self.ends[which], self.lines.repeat(counts))

    def filled(self) -> Integers:
        """Return each row's width without its trailing empty cells."""
        present = self.starts < self.ends
        if present.all():
            return self.widths
        reach = np.maximum.accumulate(present * np.arange(1, present.size + 1))
        return (reach[self.first + self.widths - 1] - self.first).clip(0, self.widths)


def column_texts(blocks: Iterable[Rows], j: int) -> list[str]:
    return [text for rows in blocks for text in rows.column(j).texts()]


def split(data: bytes, separator: str = SPACES, start: int = 0) -> Iterator[Rows]:
    """Cut the lines from an offset on, blank ones too, at a separator."""
    line = line_at(data, start)
    while start < len(data):
        stop = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        block = np.frombuffer(data, np.uint8, stop - start, start)
        starts, ends, last = _words(block) if separator == SPACES else _fields(block, separator)
        widths = np.diff(last, prepend=0)
        yield Rows(block, starts, ends, last - widths, widths, np.arange(line, line + last.size))
        start, line = stop, line + last.size


def split_quoted(data: bytes, separator: str, start: int) -> Iterator[Rows]:
    """Cut like `split`, where a cell in double quotes may hold separators and line ends."""
    for rows in split(data, separator, start):
        if (unquoted := _unquoted(rows)) is None:
            yield from _split_by_csv(data, separator, start)
            return
        yield unquoted
        start += rows.data.size


def _unquoted(rows: Rows) -> Rows | None:
    """Drop the quotes, provided that each pair just wraps one cell with no padding inside."""
    data, starts, ends = rows.data, rows.starts, rows.ends
    if not (quotes := np.count_nonzero(data == _QUOTE)):
        return rows
    wrapped = (ends - starts > 1) & (data[starts] == _QUOTE) & (data[ends - 1] == _QUOTE)
    inside = np.concatenate([data[starts[wrapped] + 1], data[ends[wrapped] - 2]])
    if 2 * np.count_nonzero(wrapped) != quotes or (inside <= _SPACE).any():
        return None
    return replace(rows, starts=starts + wrapped, ends=ends - wrapped)


def _split_by_csv(data: bytes, separator: str, start: int) -> Iterator[Rows]:
    records = _records(data[start:], separator, line_at(data, start))
    while batch := list(islice(records, _BLOCK_ROWS)):
        lines, rows = zip(*batch, strict=True)
        joined = "\0".join(map("\0".join, rows)) + "\0"
        block = np.frombuffer(joined.encode(), np.uint8)
        starts, ends = _trimmed(block, np.flatnonzero(block == 0))
        widths = np.array([len(row) for row in rows])
        yield Rows(block, starts, ends, widths.cumsum() - widths, widths, np.array(lines))


def _records(data: bytes, separator: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    mark = re.escape(separator).encode()
    if separator == SPACES:
        data = data.replace(b"\t", b" ")
    if b'" ' in data and separator != SPACES:  # The csv module allows no padding after a quote.
        cell = rb'(?<![^\n%b]) *+"(?:[^"]++|"")*+"' % mark  # Whole, to spare its inside.
        data = re.sub(rb"(%b)(?: ++(?=[\n%b]))?" % (cell, mark), rb"\1", data)
    lines = map(bytes.decode, io.BytesIO(data))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for row in reader:
            yield line, row or [""]
            line = first_line + reader.line_num
    except csv.Error as error:
        message = f'a quoted cell is not closed properly ({error}); inside one, write " as ""'
        raise line_error(message, line) from None


def _words(block: Bytes) -> tuple[Integers, Integers, Integers]:
    """Return the bounds of the words, and how many words precede each line end."""
    bounds = np.flatnonzero(np.diff(block > _SPACE, prepend=False))
    if not bounds.size:  # `Rows.column` needs a cell to point at.
        return np.zeros(1, np.int64), np.zeros(1, np.int64), 0 * np.flatnonzero(block == _NEWLINE)
    starts, ends = bounds[0::2].copy(), bounds[1::2].copy()
    newlines = np.flatnonzero(block == _NEWLINE)
    last = np.flatnonzero(block[ends] == _NEWLINE) + 1
    return starts, ends, last if last.size == newlines.size else starts.searchsorted(newlines)


def _fields(block: Bytes, separator: str) -> tuple[Integers, Integers, Integers]:
    """Return the bounds of the cells, and how many cells precede each line end."""
    marks = np.flatnonzero((block == ord(separator)) | (block == _NEWLINE))
    return *_trimmed(block, marks), np.flatnonzero(block[marks] == _NEWLINE) + 1


def _trimmed(block: Bytes, marks: Integers) -> tuple[Integers, Integers]:
    """Return the bounds of the cells that end at these marks, without their padding."""
    starts = np.concatenate([[0], marks[:-1] + 1])
    visible = block > _SPACE
    visible[marks] = False
    if np.count_nonzero(visible) + marks.size == block.size:
        return starts, marks
    shown = np.append(np.flatnonzero(visible), 0)
    before = shown[:-1].searchsorted(starts)
    through = shown[:-1].searchsorted(marks)
    empty = before == through
    return np.where(empty, marks, shown[before]), np.where(empty, marks, shown[through - 1] + 1)
