"""The tables as LaTeX, in a file that compiles alone and can also be included in a paper."""

import itertools
import re
from collections.abc import Iterator

from . import text_tables
from .ranking import WINNING
from .sentences import printable, regret_kind, runs_averaged, wrapped
from .sweeps import sweeps
from .tables import Tables
from .text_tables import Table

_LINE, _NAME, _HEADING = 96, 28, 14  # Characters in 5.5 inches, a row's name and a heading.
_ROWS = 40  # Lines in a table, which cannot break across pages.
_OPENING = r"""% Compile this file alone, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\banditopen{}\def\banditclose{}%
\else
  \def\banditopen{\documentclass{article}\usepackage{booktabs}\usepackage[margin=1in]{geometry}%
    \ifdefined\Umathcode\else\usepackage[T1]{fontenc}\fi\begin{document}}%
  \def\banditclose{\end{document}}%
\fi
\banditopen
"""
_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # After \\ or a rule, these would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


def document(tables: Tables) -> str:
    """Return the final regrets, with a table for each sweep, the overall ranking and the graphs."""
    found = sweeps(tables.scenarios)
    swept = {scenario for sweep in found for scenario in sweep.values}
    heads = {r["scenario"]: r["scenario"] for r in tables.summary if r["scenario"] not in swept}
    finals = [text_tables.final_regrets(tables, "Final regret", "policy", heads)]
    finals += [text_tables.sweep_table(tables, sweep) for sweep in found]
    key = (
        rf"Each cell is {runs_averaged(tables)} $\pm$ half of its 95\% interval. The best is in "
        r"bold, and $\dagger$ marks those that paired differences cannot tell from it. Regret is "
        f"counted {escaped(regret_kind(tables.scenarios))}."
    )
    parts = [_tabular(part) for table in finals for part in _parts(table)]
    others = [*text_tables.answer(tables)[:1], text_tables.graphs_table(tables)]
    overall = [_tabular(part) for table in others for part in _parts(table)]
    note = f"\\noindent{{\\footnotesize {key}\\par}}\n"
    return "\n".join([_OPENING, *parts, note, *overall, "\\banditclose\n"])


def escaped(text: str) -> str:
    """Escape LaTeX's special characters. Letters are left to the document's engine and font."""
    return printable(text).translate(_ESCAPES)


def _parts(table: Table) -> Iterator[Table]:
    """Cut a table into parts that fit a page. Each repeats the first column."""
    if not table.rows:
        return
    widths = [
        2 + max(len(line) for i, text in enumerate(column) for line in _lines(text, i - 1))
        for column in zip(table.header, *table.rows, strict=True)
    ]
    heights = [max(len(_lines(text, 0)) for text in row) for row in table.rows]
    blocks = [[0, *(j + 1 for j in run)] for run in _runs(widths[1:], _LINE - widths[0])]
    for n, (block, run) in enumerate(itertools.product(blocks, _runs(heights, _ROWS))):
        run = [i for i in run if any(table.rows[i][j] for j in block[1:])]
        places = itertools.product(enumerate(run), enumerate(block))
        yield Table(
            f"{table.title} (continued)" if n else table.title,
            [table.header[j] for j in block],
            "".join(table.align[j] for j in block),
            [[table.rows[i][j] for j in block] for i in run],
            {(y, x): table.verdicts.get((i, j), "") for (y, i), (x, j) in places},
        )


def _runs(sizes: list[int], room: int) -> list[list[int]]:
    """Split positions into runs whose sizes fit in the room."""
    runs: list[list[int]] = [[]]
    for i, size in enumerate(sizes):
        if runs[-1] and sum(sizes[k] for k in runs[-1]) + size > room:
            runs.append([])
        runs[-1].append(i)
    return runs


def _lines(text: str, row: int) -> list[str]:
    """Wrap a cell, or a heading if ``row`` is negative."""
    return wrapped(printable(text), _HEADING if row < 0 else _NAME) or [""]


def _tabular(table: Table) -> str:
    def cell(i: int, j: int, text: str) -> str:
        lines, verdict = [escaped(line) for line in _lines(text, i)], table.verdicts.get((i, j))
        if i >= 0 and table.align[j] == "r":
            lines = [re.sub(r"^-(?=\d)", "$-$", line) for line in lines]
        content = r" \\ ".join(lines)
        if lines[1:]:
            layout = f"[{'b' if i < 0 else 't'}]{{@{{}}{table.align[j]}@{{}}}}"
            content = f"\\begin{{tabular}}{layout}{content}\\end{{tabular}}"
        if verdict in WINNING:
            return f"\\textbf{{{content}}}"
        return rf"$^\dagger${content}" if verdict == "unclear" else content

    header, *rows = (
        " & ".join(cell(i, j, text) for j, text in enumerate(row)) + r" \\"
        for i, row in enumerate([table.header, *table.rows], -1)
    )
    return "\n".join(
        [
            r"\begin{center}\footnotesize\setlength{\tabcolsep}{4pt}",
            escaped(table.title) + r"\\*[1ex]",
            f"\\begin{{tabular}}{{@{{}}{table.align}@{{}}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            "\\end{center}\n",
        ]
    )
