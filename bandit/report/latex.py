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

_NAME, _HEADING = 28, 12  # Characters on a line of a row's name, and of a heading.
_COLUMNS, _ROWS = 5, 30  # Beside the names. A table cannot break across pages.
_OPENING = r"""% Compile this file alone, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\banditopen{}\def\banditclose{}%
\else
  \def\banditopen{\documentclass{article}\usepackage{booktabs}\usepackage[margin=1in]{geometry}%
    \begin{document}}%
  \def\banditclose{\end{document}}%
\fi
% A character beyond ASCII, or else its code point where the engine or the font lacks it.
\def\banditchar#1#2{\ifdefined\Umathcode \iffontchar\font`#1 #1\else[U+#2]\fi\else
  \ifcsname u8:\detokenize{#1}\endcsname{\fontencoding{T1}\selectfont#1}\else[U+#2]\fi\fi}
\banditopen
"""
_SYMBOLS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ≤≥∞±"
_COMMANDS = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho
    sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega
    leq geq infty pm"""
_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # After \\ or a rule, these would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {c: f"$\\{name}$" for c, name in zip(_SYMBOLS, _COMMANDS.split(), strict=True)}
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
    parts = [part for table in finals for part in _parts(table)]
    others = [*text_tables.answer(tables)[:1], text_tables.graphs_table(tables)]
    overall = [part for table in others for part in _parts(table)]
    note = f"\\noindent{{\\footnotesize {key}\\par}}\n"
    return "\n".join([_OPENING, *parts, note, *overall, "\\banditclose\n"])


def escaped(text: str) -> str:
    """Write text so that it compiles, and shows as it is, under every engine."""
    text = re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))  # Two would make a dash.
    return re.sub(r"[^ -~]", lambda c: rf"\banditchar{{{c[0]}}}{{{ord(c[0]):04X}}}", text)


def _parts(table: Table) -> Iterator[str]:
    """Cut a table into parts that fit a page. Each repeats the first column."""
    width, height = len(table.header), len(table.rows)
    for left, top in itertools.product(range(1, width, _COLUMNS), range(0, height, _ROWS)):
        columns = [0, *range(left, min(left + _COLUMNS, width))]
        header = [_stacked(table.header[j], _HEADING, table.align[j]) for j in columns]
        rows = [[_cell(table, i, j) for j in columns] for i in range(top, min(top + _ROWS, height))]
        title = table.title if (left, top) == (1, 0) else f"{table.title} (continued)"
        lines = [
            r"\begin{center}\footnotesize\setlength{\tabcolsep}{4pt}",
            escaped(title) + r"\\*[1ex]",
            r"\begin{tabular}{@{}" + "".join(table.align[j] for j in columns) + "@{}}",
            r"\toprule " + " & ".join(header) + r" \\ \midrule",
            *(" & ".join(row) + r" \\" for row in rows if any(row[1:])),
            r"\bottomrule\end{tabular}\end{center}",
        ]
        yield "\n".join(lines) + "\n"


def _cell(table: Table, i: int, j: int) -> str:
    content, verdict = _stacked(table.rows[i][j], _NAME, table.align[j]), table.verdicts.get((i, j))
    content = re.sub(r"^-(?=\d)", "$-$", content)
    if verdict in WINNING:
        return rf"\textbf{{{content}}}"
    return rf"$^\dagger${content}" if verdict == "unclear" else content


def _stacked(text: str, width: int, side: str) -> str:
    lines = [escaped(line) for line in wrapped(printable(text), width)]
    return rf"\shortstack[{side}]{{" + r" \\ ".join(lines) + "}" if lines[1:] else "".join(lines)
