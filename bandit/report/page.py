"""The report as HTML: one self-contained page, and the answer alone for a notebook."""

import base64
import json
from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from ..experiments.store.manifest import Manifest
from . import sentences, text_tables
from .ranking import WINNING
from .sweeps import sweeps
from .tables import Tables
from .text_tables import Table

_DESCRIPTIONS = {
    "ranking": "Final regret for each scenario and policy, shaded by its ratio to the best",
    "grid": "Final regret against the number that a grid varies",
    "regret": "Mean regret against rounds, for each scenario and policy",
    "differences": "Each policy's regret minus that of the scenario's best",
    "traces": "Candidates, exploration set and gamma against rounds",
}
_FEW_ROWS = 50  # More than these would push the figures out of sight.
_KEY = "<p>Mean ± half of its 95% interval.</p>"


def page(manifest: Manifest, tables: Tables, images: dict[str, bytes]) -> str:
    """Return the page, given the figures as PNG files."""
    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    failures = [[line] for line in sentences.failure_lines(tables)]
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    pictures = {name: _image(name, image) for name, image in images.items()}
    grids = _tables(text_tables.sweep_table(tables, sweep) for sweep in sweeps(tables.scenarios))
    return template.substitute(
        pictures,
        description=escape(str(manifest.experiment.get("description", ""))),
        lead=_lead(tables),
        failures=_folded(Table("Failed runs", ["run and error"], "l", failures), few=10),
        answer=_tables(text_tables.answer(tables)),
        graphs=_tables([text_tables.graphs_table(tables)]),
        grid=grids and f"<h2>Along the grid</h2>\n{pictures['grid']}\n{grids}\n{_KEY}",
        rankings=_tables(text_tables.rankings(tables)),
        open=" open" if len(tables.summary) <= _FEW_ROWS else "",
        pairs=_folded(text_tables.differences_table(tables)),
        tuning=_folded(text_tables.tuning_table(tables)),
        refusals=_folded(text_tables.refusals_table(tables)),
        experiment=escape(json.dumps(manifest.experiment, indent=2, ensure_ascii=False)),
        versions=escape(versions),
    )


def notebook(tables: Tables) -> str:
    """Return the answer and a table of final regret, with no style of its own."""
    heads = {row["scenario"]: row["scenario"] for row in tables.summary}
    finals = text_tables.final_regrets(tables, "Final regret", "policy", heads)
    body = _lead(tables) + _tables([*text_tables.answer(tables)[:1], finals]) + _KEY
    # These classes keep MathJax from reading dollar signs in names.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _lead(tables: Tables) -> str:
    notes = escape(" ".join(sentences.notes(tables)))
    notes += " In the tables, the best is in <b>bold</b>, and † marks those that are unclear."
    return f'<p class="lead"><b>{escape(sentences.headline(tables))}</b></p>\n<p>{notes}</p>\n'


def _image(name: str, png: bytes) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    width = int.from_bytes(png[16:20]) * 5 // 8  # It is drawn finer than a screen, for printing.
    return f'<img alt="{_DESCRIPTIONS[name]}" width="{width}" src="{source}">'


def _folded(table: Table, few: int = 0) -> str:
    """Return a table that opens on a click, or is open already if it has ``few`` rows."""
    content, state = _tables([table._replace(title="")]), " open" if len(table.rows) <= few else ""
    return content and f"<details{state}><summary>{table.title}</summary>\n{content}</details>"


def _tables(tables: Iterable[Table]) -> str:
    return "\n".join(_table(table) for table in tables if table.rows)


def _table(table: Table) -> str:
    def cell(tag: str, i: int, j: int, text: str) -> str:
        verdict, content = table.verdicts.get((i, j)), escape(text)
        if verdict in WINNING:
            content = f"<b>{content}</b>"
        elif verdict == "unclear":
            content = f"† {content}"
        side = ' class="figure"' if table.align[j] == "r" else ' style="text-align: left"'
        return f"<{tag}{side}>{content}</{tag}>"

    def line(tag: str, i: int, row: list[str]) -> str:
        return f"<tr>{''.join(cell(tag, i, j, text) for j, text in enumerate(row))}</tr>"

    return "\n".join(
        [
            f'<div class="table"><table><caption>{escape(table.title)}</caption>',
            f"<thead>{line('th', -1, table.header)}</thead>",
            *(line("td", i, row) for i, row in enumerate(table.rows)),
            "</table></div>",
        ]
    )
