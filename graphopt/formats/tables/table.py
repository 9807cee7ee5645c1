"""Tables with a header row, as spreadsheets save them."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...core.arrays import Matrix
from ...core.errors import InputError
from ...core.scalars import flag, listing
from ...core.spelling import HOLES, TRUTH, is_count, is_number, is_total, is_value, totals_error
from ..source import PathLike, Source, counted, errors_of, line_error, opened, option
from ..text.cells import Rows, column_texts
from ..text.delimited import Layout, Line, find_column, find_layout
from ..text.values import parse_numbers, values_of


class Table:
    """A table with named columns, as `read_table` returns it.

    ``columns`` holds the header's names, and ``len(table)`` counts the rows below it.
    """

    def __init__(self, path: Path, separator: str, names: list[str], blocks: list[Rows]) -> None:
        self._path, self._separator, self._names, self._blocks = path, separator, names, blocks
        self._lines = np.concatenate([rows.lines for rows in blocks])

    def __len__(self) -> int:
        return self._lines.size

    def __repr__(self) -> str:
        return f"<Table: {counted(len(self), 'row')}, columns {listing(self.columns)}>"

    @property
    def columns(self) -> tuple[str, ...]:
        """The names in the header, in order. A column with no name is left out."""
        return tuple(filter(None, self._names))

    @property
    def lines(self) -> tuple[int, ...]:
        """The line of the file on which each row starts."""
        return tuple(self._lines.tolist())

    def numbers(self, names: Iterable[str], *, missing: bool = False) -> Matrix:
        """Return the named columns as finite floats, with shape ``(len(table), len(names))``.

        With ``missing``, an empty cell, or one such as ``NA`` or ``null``, is NaN and no error.
        """
        names = [names] if isinstance(names, str) or not np.iterable(names) else list(names)
        with errors_of(self._path):
            texts = [text for name in names for text in self._cells(name)]
            allowed = flag(missing, "missing")
            holes = [k for k, text in enumerate(texts) if text.lower() in HOLES] if allowed else []
            for k in holes:
                texts[k] = "0"
            values = parse_numbers(texts, partial(self._error, names), self._separator)
        values[holes] = np.nan
        return np.ascontiguousarray(values.reshape(len(names), len(self)).T)

    def text(self, name: str, *, missing: bool = False) -> list[str]:
        """Return the named column as text. Only with ``missing`` may a cell be empty."""
        with errors_of(self._path):
            texts = self._cells(name)
            if not flag(missing, "missing") and "" in texts:
                raise self._error([name], texts.index(""), "the cell is empty; fill it in")
        return texts

    def _cells(self, name: str) -> list[str]:
        return column_texts(self._blocks, find_column(str(name), self._names, numbered=False))

    def _error(self, names: list[str], cell: int, reason: str) -> InputError:
        column, row = divmod(cell, len(self))
        return line_error(f"in column {names[column]!r}, {reason}", self._lines[row])


def read_table(path: PathLike, *, header: bool | None = None, totals: bool | None = None) -> Table:
    """Read a table with a header row from delimited text, which may be gzipped.

    Cells are separated by commas, semicolons, tabs, bars or spaces, and may be quoted or padded.
    Titles above the header, blank rows and columns with no name are skipped.

    Parameters
    ----------
    path
        The file.
    header
        ``True`` takes the first row for the header though it has numbers. ``False`` says that
        there is none, and calls the columns ``"1"``, ``"2"`` and so on.
    totals
        Whether the last row holds totals, and is to be left out. It must be given if that row is
        headed Total, or equals the sum of three or more rows above it.

    Raises
    ------
    InputError
        If the file has no rows, a row does not fit the header, or one of the above is in doubt.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "prices.csv")
    ...     _ = path.write_text("Prices;\\nitem;price\\ntea;2,5\\nmilk;1,25\\n")
    ...     table = read_table(path)
    >>> table.text("item"), table.numbers(["price"]).tolist()
    (['tea', 'milk'], [[2.5], [1.25]])
    """
    header = None if header is None else flag(header, "header")
    totals = None if totals is None else flag(totals, "totals")
    with opened(path) as source:
        return _table(source, header, totals)


def _table(source: Source, header: bool | None, totals: bool | None) -> Table:
    layout = find_layout(source.data)
    first = first_row(layout)
    r = layout.sample.index(first)
    above = layout.sample[r - 1].cells if r and header is not False else []
    numbered = is_count([line.cells[0] for line in layout.sample[r:]])
    from_r = numbered and 1 < len(above) == len(first.cells) - 1  # Its row numbers have no name.
    if header is None and not from_r and _is_data(first, layout.sample[-1]):
        raise line_error(
            f"the table needs a header of names, but begins with {listing(first.cells)}. If those "
            f"are names, pass {option('header', True)}; if data, {option('header', False)}",
            first.number,
        )
    body = table_rows(layout, first)
    if from_r:
        names, first = ["", *above], layout.sample[r - 1]
    elif header is False:
        names = [str(j) for j in range(1, len(first.cells) + 1)]
    else:
        names, body[0] = body[0].texts(0), body[0][1:]
        names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    name, count = Counter(filter(None, names)).most_common(1)[0]
    if count > 1:
        raise line_error(f"{count} columns are named {name!r}; rename them", first.number)
    body = [rows for rows in body if len(rows)]
    if sum(map(len, body)) <= bool(totals):
        raise line_error("the table has a header but no rows", first.number)
    if totals:
        body[-1] = body[-1][:-1]
        while len(body[-1]) > 1 and _heading_of_totals(body):  # As Total above Average.
            body[-1] = body[-1][:-1]
    elif totals is None and (evidence := _sign_of_totals(names, body)):
        raise line_error(str(totals_error(evidence, option)), body[-1].lines[-1])
    table = Table(source.path, layout.separator, names, body)
    notes = "; ".join([*layout.notes(first), f"columns {listing(table.columns)}"])
    rows = counted(len(table), "row")
    logging.getLogger("graphopt").info("Read %s as a table: %s (%s)", source.path, rows, notes)
    return table


def first_row(layout: Layout) -> Line:
    """Find where a table starts, below any titles."""
    wide = [line for line in layout.sample if len(line.cells) >= layout.width]
    if len(wide) > 1 and wide[0].cells[:-1] == [""] and any(map(is_value, wide[1].cells)):
        return wide[0]  # pandas heads a Series with its name alone.
    full = [line for line in wide if any(line.cells[:-1]) or layout.width < 2] or layout.sample
    for line, below in pairwise(full):
        apart = below.number > line.number + 1 or line.cells[0].startswith("#")
        grouped = sum(map(bool, line.cells)) < sum(map(bool, below.cells)) - (not line.cells[0])
        if not (apart or grouped) or any(map(is_value, below.cells)):
            return line
    return full[0]


def table_rows(layout: Layout, first: Line) -> list[Rows]:
    """Return the rows from the first on, without comments, each checked to be as wide as it."""
    blocks = list(layout.rows(first))
    width = len(first.cells)
    for b, rows in enumerate(blocks):
        comment = rows.column(0).begin_with(b"#") & (rows.filled() < width)
        for r in np.flatnonzero(comment & (rows.widths >= width) & (rows.filled() > 1)).tolist():
            comment[r] = " " in rows.texts(r)[0]  # After #N/A or #tag, it is a row with holes.
        blocks[b] = rows[~comment]
        layout.check_width(blocks[b], width, "Quote any cell that holds a separator")
    return blocks


def _heading_of_totals(body: list[Rows]) -> str | None:
    """Return the last row's first word, if it is one such as Total and new to its column."""
    words = ((j, cell) for j, cell in enumerate(body[-1].texts(-1)) if cell and not is_value(cell))
    j, word = next(words, (0, ""))
    return word if is_total(word) and column_texts(body, j).count(word) == 1 else None


def _sign_of_totals(names: list[str], body: list[Rows]) -> str | None:
    """Say why the last row may hold totals, if it may."""
    if word := _heading_of_totals(body):
        return f"is headed {word!r}"
    last, summed = body[-1].texts(-1), False
    named = [j for j, name in enumerate(names) if name and not name.startswith("Unnamed: ")]
    for j in (j for j in named if is_number(last[j])):
        values = np.concatenate([values_of(rows.column(j)) for rows in body])
        above = values[:-1][np.isfinite(values[:-1])]
        places = len(re.sub(r"^[^.,]*.?", "", last[j]))  # The numbers may have been rounded.
        agrees = partial(np.isclose, values[-1], rtol=1e-6, atol=10.0**-places if places > 1 else 0)
        if agrees(above.sum()):
            summed |= above.size >= 3 and bool(np.count_nonzero(above) >= 2)
        elif places > 1 and agrees(above.sum() / max(above.size, 1)):
            continue  # A row of totals may have the average of some columns.
        elif last[named[0]] and not is_count(body[0][:100].column(j).texts()):
            return None  # Only row numbers, or the cells of a row with no label, may differ.
    return "equals the sum of the rows above it" if summed else None


def _is_data(line: Line, last: Line) -> bool:
    """Whether a row is numbers, other than the 0, 1, 2, ... with which pandas heads columns."""
    flags = [j for j, cell in enumerate(last.cells) if cell.lower() in TRUTH]
    numbers = [c for j, c in enumerate(line.cells) if (is_value if j in flags else is_number)(c)]
    if len(numbers) > 1 and is_count(numbers):
        return False
    return len(numbers) == len(line.cells) or not all(map(str.isdigit, numbers))
