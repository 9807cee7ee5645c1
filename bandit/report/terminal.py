"""The report in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from .ranking import WINNING
from .sentences import headline, notes, printable
from .sweeps import sweeps
from .tables import Tables
from .text_tables import Table, answer, graphs_table, rankings, sweep_table


def show(tables: Tables, console: Console) -> None:
    """Print the answer, the graphs' numbers, each scenario's ranking, and each sweep."""
    console.print(Text(printable(headline(tables)), "bold"))
    for line in notes(tables):
        console.print(Text(printable(line)))
    found = [*answer(tables), graphs_table(tables), *rankings(tables)]
    found += [sweep_table(tables, sweep) for sweep in sweeps(tables.scenarios)]
    console.print(Text("In the tables, * marks the best, and ? those that are unclear."))
    for table in found:
        if table.rows:
            _print(table, console)


def _print(table: Table, console: Console) -> None:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title, side in zip(table.header, table.align, strict=True):
        drawn.add_column(
            Text(printable(title)), justify="left" if side == "l" else "right", overflow="fold"
        )
    for i, row in enumerate(table.rows):
        drawn.add_row(*(_cell(text, table.verdicts.get((i, j))) for j, text in enumerate(row)))
    console.print()
    console.print(Text(printable(table.title), "bold"))
    console.print(drawn)


def _cell(text: str, verdict: str | None) -> Text:
    if verdict in WINNING:
        return Text(f"* {printable(text)}", "bold")  # Bold type is lost in a pipe.
    return Text(f"? {printable(text)}" if verdict == "unclear" else printable(text))
