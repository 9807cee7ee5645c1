"""Write a comparison's files. Names that users chose stay plain text."""

import csv
import io
import math
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphopt import InputError

from ..arguments import choice
from ..experiments.store.folder import Folder, write_atomically
from .latex import document
from .page import page
from .ranking import Row
from .results import FIGURES, Results, tabulate
from .tables import COLUMNS, columns

FORMATS = ("png", "pdf", "svg")
FILES = (
    *(f"{table}.csv" for table in COLUMNS),
    *(f"{name}.{form}" for name in FIGURES for form in FORMATS),
    *("summary.tex", "report.html"),
)


def write_report(
    out: str | os.PathLike[str], *, figures: str | Iterable[str] | None = None
) -> Results:
    """Write an output folder's tables, figures and page from the runs that it holds.

    It needs neither the experiment's files nor its plug-ins, and works on an unfinished folder.

    Parameters
    ----------
    out
        The output folder.
    figures
        The figures' formats, among ``png`` (the default), ``pdf`` and ``svg``, as a list or joined
        by commas. Figures of an earlier report are drawn again too, so that none is stale.

    Raises
    ------
    InputError
        If a format is unknown, ``out`` is not an output folder, or a file cannot be written.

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
    formats, folder = checked_formats(figures), Folder(out)
    results = tabulate(folder)
    for table in COLUMNS:
        content = _csv(columns(results, table), getattr(results, table))
        write_atomically(folder.path / f"{table}.csv", content)
    write_atomically(folder.path / "summary.tex", document(results).encode())
    images = _write_figures(folder, results, formats)
    write_atomically(folder.path / "report.html", page(folder.manifest, results, images).encode())
    return results


def checked_formats(figures: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return the formats that ``figures`` names, or refuse it."""
    if figures is None:
        return FORMATS[:1]
    if isinstance(figures, str):
        figures = figures.lower().replace(",", " ").split()
    if not isinstance(figures, Iterable) or not (names := list(figures)):
        raise InputError(f"figures must name some of {', '.join(FORMATS)}")
    return tuple(dict.fromkeys(choice(name, "figure format", FORMATS) for name in names))


def _write_figures(folder: Folder, results: Results, asked: tuple[str, ...]) -> dict[str, bytes]:
    """Write the figures, and return them as PNG for the page."""
    from .figures.catalogue import draw  # matplotlib is slow to import, and workers never need it.

    paths = {(name, form): folder.path / f"{name}.{form}" for name in FIGURES for form in FORMATS}
    ours = [key for key, path in paths.items() if _is_ours(path)]
    asked += ("png",) * paths["regret", "png"].exists()  # Release 0.1.0 did not sign its figures.
    drawn = draw(results, dict.fromkeys(["png", *asked, *(form for _, form in ours)]))
    for (name, form), path in paths.items():
        if name in drawn and (form in asked or (name, form) in ours):
            write_atomically(path, drawn[name][form])
        elif (name, form) in ours:  # It shows an earlier experiment.
            path.unlink(missing_ok=True)
    return {name: files["png"] for name, files in drawn.items()}


def _is_ours(figure: Path) -> bool:
    """Whether a report drew this file, and not the user."""
    from .figures.panels import MAKER

    with suppress(OSError):
        return MAKER.encode() in figure.read_bytes()
    return False


def _csv(header: list[str], rows: list[Row]) -> bytes:
    buffer = io.StringIO()
    # Quoted text stays in one cell even where a spreadsheet splits at semicolons or tabs.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    plain = re.fullmatch(r"[\w.]*", "".join(header))
    (csv.writer(buffer) if plain else writer).writerow(map(_cell, header))
    writer.writerows([_cell(row[key]) for key in header] for row in rows)
    return buffer.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return "" if isinstance(value, float) and math.isnan(value) else value
