"""Python files whose classes and functions an experiment may name as kinds.

Only the caller names these files. An experiment file cannot, and so never runs code by itself.
"""

import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from graphopt import InputError
from graphopt.core.files import PathLike, checked_path

# No module has this name, so a plug-in's code is pickled whole, and workers need no copy of it.
_MODULE = "graphbandit_plugin"


class Plugins(NamedTuple):
    """Some files, and their kinds by name."""

    files: list[Path]
    kinds: dict[str, Any]


@contextmanager
def plugged_in(files: Iterable[PathLike]) -> Iterator[Plugins]:
    """Run the files. Within the block, modules beside them can be imported."""
    given = list(files) if isinstance(files, Iterable) and not isinstance(files, str) else [files]
    paths = list(dict.fromkeys(checked_path(file, "each of plugins").resolve() for file in given))
    kinds: dict[str, Any] = {}
    with ExitStack() as stack:
        for path in paths:
            sys.path.append(folder := str(path.parent))
            stack.callback(sys.path.remove, folder)
            found = _kinds(path)
            stack.enter_context(_naming_line(path))
            if twice := found.keys() & kinds.keys():
                raise InputError(f"two plug-ins define {min(twice)!r}; rename one, or set __all__")
            kinds |= found
        yield Plugins(paths, kinds)


@contextmanager
def _naming_line(path: Path, *, loading: bool = False) -> Iterator[None]:
    """Name the line of a plug-in that raises outside a run: as it loads, or builds a scenario."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        if not (lines or loading):
            raise
        problem = f"{type(error).__name__}: {error}"
        raise InputError(f"the plug-in {path}{''.join(lines[-1:])} raised {problem}") from error


def _kinds(path: Path) -> dict[str, Any]:
    """Return what a file lists in ``__all__``, or else defines. What it imports is no kind."""
    if not path.is_file():
        raise InputError(f"there is no plug-in file {path}")
    with _naming_line(path, loading=True):
        names = runpy.run_path(str(path), run_name=_MODULE)
    own = [name for name, v in names.items() if getattr(v, "__module__", None) == _MODULE]
    public = names.get("__all__", [name for name in own if not name.startswith("_")])
    kinds = {name: names[name] for name in public if callable(names.get(name))}
    if not kinds:
        raise InputError(f"the plug-in {path} defines no kind; list imported ones in __all__")
    return kinds
