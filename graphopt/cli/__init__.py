"""The `graphopt` command. Each subcommand parses, calls and prints."""

import io
import os
import sys
import threading
import warnings
from typing import Annotated

import typer

from .. import __version__
from ..core.errors import InputError, InputWarning
from . import graphs, problems, verify
from .inputs import with_grouped_options
from .output import say

app = typer.Typer(
    help="Certified solvers for bandits with feedback graphs. The exit status is 0 when done, "
    "2 for bad input, and 3 when only bounds were reached.",
    epilog="Example: graphopt dec stability_cases/figure5.json",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    problems.dec,
    problems.explore,
    graphs.independence,
    graphs.theta,
    graphs.domination,
    graphs.coverage,
    graphs.analyze,
    verify.verify,
    verify.assess,
):
    app.command()(with_grouped_options(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"graphopt {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = _run(arguments)
    # Parts of HiGHS cannot be interrupted, and Python would wait for them before it exits.
    if any(thread.name == "highs" for thread in threading.enumerate()) and arguments is None:
        os._exit(status)
    sys.exit(status)


def _run(arguments: list[str] | None) -> int:
    with warnings.catch_warnings(action="always", category=InputWarning):
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            try:
                app(arguments, prog_name="graphopt")
            finally:
                sys.stdout.flush()
        except SystemExit as stop:
            return int(stop.code or 0)
        except (InputError, OSError) as error:
            say(f"error: {error}")
            return 2
        except MemoryError:
            say("error: out of memory; use a smaller graph, or a machine with more memory")
            return 2
    return 0
