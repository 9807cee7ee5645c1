"""Write a comparison's files. Names that users chose stay plain text."""

import base64
import csv
import io
import math
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphopt import InputError
from graphopt.core.files import PathLike
from graphopt.core.scalars import choice

from ..experiments.store.folder import Folder, open_folder, write
from .latex import document
from .page import page
from .ranking import Row
from .results import FIGURES, Results, tabulate
from .sentences import MAKER
from .sweeps import sweeps
from .tables import COLUMNS, columns, scenario_rows

FORMATS = ("png", "pdf", "svg")
# What marks a report's file as one, by its suffix. The other files are figures.
_SIGNATURES = {
    ".csv": rb'\A"?scenario"?,"?policy"?,',
    ".tex": rb"\A% Compile this file alone",
    ".html": rb"<title>Bandit comparison</title>",
}


def write_report(out: PathLike, *, figures: str | Iterable[str] | None = None) -> Results:
    """Write an output folder's tables, figures and page from the runs that it holds.

    It needs neither the experiment's files nor its plug-ins, and works on an unfinished folder.

    Parameters
    ----------
    out
        The output folder. For an earlier experiment it is the manifest, such as
        ``history/manifest-1.json``, and the report goes to ``history/manifest-1/``.
    figures
        The figures' formats, among ``png`` (the default), ``pdf`` and ``svg``, as a list or joined
        by commas. Figures of an earlier report are drawn again too, so that none is stale.

    Raises
    ------
    InputError
        If a format is unknown, ``out`` is not an output folder, or one of the report's names
        belongs to some other file.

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
    formats, folder, target = checked_formats(figures), open_folder(out), report_folder(out)
    check_replaceable(Folder(target, folder.manifest), formats)
    results = tabulate(folder)
    for table in COLUMNS:
        _write(target / f"{table}.csv", _csv(columns(results, table), getattr(results, table)))
    _write(target / "summary.tex", document(results).encode())
    images = _write_figures(target, results, formats)
    _write(target / "report.html", page(folder.manifest, results, images).encode())
    return results


def report_folder(out: PathLike) -> Path:
    """Return where `write_report` puts its files."""
    return Path(out).with_suffix("") if os.path.isfile(out) else Path(out)


def check_replaceable(folder: Folder, formats: Iterable[str], *, is_new: bool = False) -> None:
    """Refuse a folder in which the report would replace anything but that folder's last report."""
    figures = [name for name in FIGURES if name != "grid" or sweeps(scenario_rows(folder.manifest))]
    names = [f"{table}.csv" for table in COLUMNS] + ["summary.tex", "report.html"]
    names += [f"{figure}.{form}" for figure in figures for form in formats]
    for name in names:
        path = folder.path / name
        if os.path.exists(path) and os.path.getsize(path) and (is_new or not _is_ours(path)):
            raise InputError(
                f"{folder.path} holds {name}, which is not from its last report and would be "
                "replaced; move it, or choose another folder"
            )


def checked_formats(figures: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return the formats that ``figures`` names, or refuse it."""
    if figures is None:
        return FORMATS[:1]
    if isinstance(figures, str):
        figures = figures.lower().replace(",", " ").split()
    if not isinstance(figures, Iterable) or not (names := list(figures)):
        raise InputError(f"figures must name some of {', '.join(FORMATS)}")
    return tuple(dict.fromkeys(choice(name, "figure format", FORMATS) for name in names))


def _write_figures(folder: Path, results: Results, asked: tuple[str, ...]) -> dict[str, bytes]:
    """Write the figures, and return them as PNG for the page."""
    from .figures.catalogue import draw  # matplotlib is slow to import, and workers never need it.

    paths = {(name, form): folder / f"{name}.{form}" for name in FIGURES for form in FORMATS}
    ours = [key for key, path in paths.items() if _is_ours(path)]
    drawn = draw(results, dict.fromkeys(["png", *asked, *(form for _, form in ours)]))
    for (name, form), path in paths.items():
        if name in drawn and (form in asked or (name, form) in ours):
            _write(path, drawn[name][form])
        elif (name, form) in ours:  # It shows an earlier experiment, whose runs are kept.
            path.unlink(missing_ok=True)
    return {name: files["png"] for name, files in drawn.items()}


def _write(path: Path, content: bytes) -> None:
    write(path, content, "a report's file", _is_ours)


def _is_ours(path: Path) -> bool:
    """Whether a report wrote this file. A figure is signed, or else shown on the report's page."""
    with suppress(OSError):
        content = path.read_bytes()
        if path.suffix in _SIGNATURES:
            return bool(re.search(_SIGNATURES[path.suffix], content))
        if MAKER.encode() in content:
            return True
        return b',%s"' % base64.b64encode(content) in path.with_name("report.html").read_bytes()
    return False


def _csv(header: list[str], rows: list[Row]) -> bytes:
    buffer = io.StringIO()
    # Quoted text stays in one cell even where a spreadsheet splits at semicolons or tabs.
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    if re.fullmatch(r"[\w.]*", "".join(header)):
        csv.writer(buffer).writerow(header)
    else:
        writer.writerow(map(_cell, header))
    writer.writerows([_cell(row[key]) for key in header] for row in rows)
    return buffer.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return "" if isinstance(value, float) and math.isnan(value) else value
