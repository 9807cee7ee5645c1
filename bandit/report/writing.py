"""Write a comparison's CSV files, figures and page. Names that users chose stay plain text."""

import base64
import csv
import io
import json
import math
import os
from html import escape
from pathlib import Path
from string import Template

from ..experiments.folder import Folder, write_atomically
from ..experiments.manifest import Manifest
from .display import Grid, differences_grid, failure_lines, summary_grid, tuning_grid
from .results import COLUMNS, Results, Row, columns, tabulate


def write_report(out: str | os.PathLike[str]) -> Results:
    """Write an output folder's tables, figures and page from the runs that it holds.

    It needs neither the experiment's files nor its plug-ins, and works on an unfinished folder.

    Raises
    ------
    InputError
        If ``out`` is not an output folder, or a file in it cannot be written.

    Examples
    --------
    >>> import tempfile, graphbandit
    >>> scenario = {"environment": "needle", "graph": "star"}
    >>> experiment = {"horizon": 50, "scenario": [scenario], "policy": [{"kind": "uniform"}]}
    >>> with tempfile.TemporaryDirectory() as out:
    ...     _ = graphbandit.compare(experiment, out, repeats=2, jobs=1)
    ...     len(write_report(out).runs)
    2
    """
    from .plots import draw  # matplotlib is slow to import, and workers never need it.

    folder = Folder(out)
    results = tabulate(folder)
    for table in COLUMNS:
        write_atomically(
            folder.path / f"{table}.csv", _csv(columns(table), getattr(results, table))
        )
    images = draw(results)
    for name, image in images.items():
        write_atomically(folder.path / f"{name}.png", image)
    write_atomically(folder.path / "report.html", _page(folder.manifest, results, images).encode())
    return results


def _csv(header: list[str], rows: list[Row]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(header)
    # Quoted text stays in one cell even where a spreadsheet splits at semicolons or tabs.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(row[key]) for key in header] for row in rows)
    return buffer.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return "" if isinstance(value, float) and math.isnan(value) else value


def _page(manifest: Manifest, results: Results, images: dict[str, bytes]) -> str:
    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    failures = Grid(["run and error"], 1, [[line] for line in failure_lines(results)])
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    return template.substitute(
        {f"{name}_png": base64.b64encode(image).decode() for name, image in images.items()},
        description=escape(str(manifest.experiment.get("description", ""))),
        horizon=" or ".join(
            f"{n:,}" for n in sorted({s.checkpoints[-1] for s in manifest.scenarios})
        ),
        failures=_optional_section("Failed runs", failures),
        summary=_table(summary_grid(results)),
        differences=_table(differences_grid(results)),
        tuning=_optional_section("Tuning, on seeds of its own", tuning_grid(results)),
        experiment=escape(json.dumps(manifest.experiment, indent=2, ensure_ascii=False)),
        versions=escape(versions),
    )


def _optional_section(title: str, grid: Grid) -> str:
    return f"<h2>{title}</h2>\n{_table(grid)}" if grid.rows else ""


def _table(grid: Grid) -> str:
    def line(cells: list[str], tag: str) -> str:
        styles = ("" if i < grid.labels else ' class="figure"' for i in range(len(cells)))
        pairs = zip(styles, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{s}>{escape(cell)}</{tag}>' for s, cell in pairs)}</tr>"

    lines = [line(grid.header, "th"), *(line(row, "td") for row in grid.rows)]
    return "\n".join(["<table>", *lines, "</table>"])
