"""The report in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from .ranking import WINNING
from .sentences import headline, notes, printable
from .sweeps import sweeps
from .tables import Tables
from .text_tables import Table, answer, rankings, sweep_table

_MARKS = {"best": "* ", "tie": "* ", "unclear": "? "}


def show(tables: Tables, console: Console) -> None:
    """Print the answer, then each scenario's ranking, then regret against each grid's number."""
    console.print(Text(printable(headline(tables)), "bold"))
    for line in notes(tables):
        console.print(Text(printable(line)))
    for table in (*answer(tables), *rankings(tables)):
        _print(table, console)
    for sweep in sweeps(tables.scenarios):
        table = sweep_table(tables, sweep)
        for (i, j), verdict in table.verdicts.items():  # Bold type is lost in a pipe.
            table.rows[i][j] = _MARKS.get(verdict, "") + table.rows[i][j]
        _print(table._replace(title=f"{table.title} (* best, ? unclear)"), console)


def _print(table: Table, console: Console) -> None:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title, side in zip(table.header, table.align, strict=True):
        drawn.add_column(
            Text(printable(title)), justify="left" if side == "l" else "right", overflow="fold"
        )
    for i, row in enumerate(table.rows):
        styles = ["bold" * (table.verdicts.get((i, j)) in WINNING) for j in range(len(row))]
        cells = [printable(cell) for cell in row]
        drawn.add_row(*map(Text, cells, styles))
    console.print()
    console.print(Text(printable(table.title), "bold"))
    console.print(drawn)
