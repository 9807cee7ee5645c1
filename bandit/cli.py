"""The `graphbandit` command: it parses, calls and prints."""

import io
import logging
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, NoReturn, TypeAlias

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

import graphopt
from graphopt import InputError
from graphopt.cli.progress import announcing_compilation
from graphopt.core.scalars import choice

from . import comparison
from .evaluation import command as evaluation
from .experiments.reading import built_in, read_toml
from .report import terminal
from .report.results import Results
from .report.sentences import failure_lines, printable
from .report.writing import report_folder, write_report

_FAILED_RUNS, _BAD_INPUT, _INTERRUPTED = 1, 2, 130
_Figures: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(metavar="png,pdf,svg", help="The figures' formats; by default png."),
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"graphbandit {graphopt.__version__}")
        raise typer.Exit


@app.callback(epilog="Example: graphbandit compare demo --out out/demo")
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Compare contextual bandit policies on feedback graphs."""


@app.command(epilog="Example: graphbandit compare needle --out out/needle --repeats 5")
def compare(
    experiment: Annotated[
        str, typer.Argument(metavar="NAME|FILE.toml", help="A built-in experiment, or a file.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output folder.")],
    repeats: Annotated[int | None, typer.Option(metavar="N", help="Override the repeats.")] = None,
    horizon: Annotated[int | None, typer.Option(metavar="T", help="Override the horizon.")] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Processes; by default one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    plugin: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.py", help="Run this file, and take its classes as kinds."),
    ] = None,
    figures: _Figures = None,
) -> None:
    """Run every policy in every scenario, and write a report.

    Each run is saved as it finishes, and a folder grows: only the runs that it lacks are done. The
    exit status is 1 if a run failed, and 2 for bad input.
    """
    _say("Checking the experiment ...")
    try:
        with _terminate_as_interrupt(), _progress() as progress:
            results = comparison.compare(
                experiment,
                out,
                repeats=repeats,
                horizon=horizon,
                jobs=jobs,
                scheduler=scheduler,
                progress=progress,
                plugins=plugin or (),
                figures=figures and ",".join(figures),
            )
    except KeyboardInterrupt:
        _stop("Stopped. Finished runs are saved, and the same command resumes.", _INTERRUPTED)
    except ConnectionError as error:
        _stop(f"error: {error}", _FAILED_RUNS)
    _present(results, out)


@app.command(epilog="Example: graphbandit report out/demo")
def report(
    out: Annotated[
        Path, typer.Argument(metavar="DIR", help="An output folder, or a manifest in its history.")
    ],
    figures: _Figures = None,
) -> None:
    """Write a folder's report again, from the runs it holds."""
    _present(write_report(out, figures=figures and ",".join(figures)), out)


@app.command("list", epilog="Example: graphbandit list")
def list_experiments() -> None:
    """List the built-in experiments."""
    for name, path in built_in().items():
        print(f"{name:15}{read_toml(path)['description']}")


@app.command(epilog="Example: graphbandit show needle > mine.toml")
def show(name: Annotated[str, typer.Argument(help="A built-in experiment.")]) -> None:
    """Print a built-in experiment, as a file to start from."""
    print(built_in()[choice(name, "experiment", built_in())].read_text(encoding="utf-8"), end="")


app.command("evaluate", epilog=evaluation.EXAMPLE)(evaluation.command)


def main() -> None:
    """Run the command line, with a message in place of a traceback for bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console has every letter.
    # Dask logs a traceback when its scheduler goes away, which `compare` reports in a line.
    logging.getLogger("distributed.client").disabled = True
    with warnings.catch_warnings(), announcing_compilation(), _showing_log():
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        warnings.filterwarnings("ignore", module="joblib")  # It remarks on tasks left by Ctrl-C.
        try:
            app(prog_name="graphbandit")
        except (InputError, OSError) as error:
            _stop(f"error: {error}", _BAD_INPUT)
        except MemoryError:
            _stop("error: out of memory; runs that were finished are saved", _BAD_INPUT)


def _present(results: Results, out: Path) -> None:
    terminal.show(results, Console(width=None if sys.stdout.isatty() else 1000))
    _say(f"Report: {report_folder(out) / 'report.html'}")
    for line in failure_lines(results):
        _say(f"failed: {line}")
    if results.failures:
        _stop("Running the experiment again retries the failed runs.", _FAILED_RUNS)


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """Let `kill` stop the workers too, as Ctrl-C does."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def _showing_log() -> Iterator[None]:
    """Print each line of the log once, though several scenarios may read one file."""
    handler, say_once = logging.Handler(), cache(_say)
    handler.emit = lambda record: say_once(record.getMessage())  # type: ignore[method-assign]
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("graphopt", "graphbandit")):
            stack.callback(logger.setLevel, logger.level)
            stack.callback(logger.removeHandler, handler)
            logger.setLevel(logging.INFO)
            logger.addHandler(handler)
        yield


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """Show a bar on a terminal, and elsewhere a line every few seconds."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task, due = bar.add_task("Runs", visible=False), 0.0

        def advance(done: int, total: int) -> None:
            nonlocal due
            bar.update(task, completed=done, total=total, visible=True)
            if bar.disable and (done == total or time.monotonic() >= due):
                _say(f"{done} of {total} runs")
                due = time.monotonic() + 5.0

        yield advance


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def _stop(message: str, status: int) -> NoReturn:
    _say(message)
    sys.exit(status)
