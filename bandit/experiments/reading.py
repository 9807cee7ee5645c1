"""Find an experiment's file, and parse it."""

import contextlib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from graphopt import InputError
from graphopt.core.files import PathLike, checked_path
from graphopt.core.scalars import choice

from ..arguments import located
from .schema import Table

# tomllib takes time and memory in the square of a dotted key's length.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){200}""")


def built_in() -> dict[str, Path]:
    """Return the files of the built-in experiments, by name."""
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("builtin/*.toml"))}


@contextlib.contextmanager
def opened(source: PathLike | Table) -> Iterator[tuple[Table, Path]]:
    """Give an experiment's table and the folder that its paths start from. Errors name its file."""
    if isinstance(source, Mapping):
        yield source, Path()
        return
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"experiment must be a name, a path or a mapping, not {source!r:.60}")
    path = checked_path(source, "experiment")
    if isinstance(source, str) and source == path.stem and not os.path.isfile(path):
        path = built_in()[choice(source, "experiment", built_in())]
    with located(os.fspath(source)):
        try:
            yield read_toml(path), path.parent
        except RecursionError:
            raise InputError("its tables or lists are nested too deeply") from None


def read_toml(path: Path) -> dict[str, Any]:
    """Parse an experiment file."""
    try:
        content = path.read_text(encoding="utf-8-sig")
        if _ENDLESS_KEY.search(content):
            raise RecursionError
        return tomllib.loads(content)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        escapes = any(word in str(error) for word in ("Unescaped", "hex value"))
        hint = "; write a Windows path in 'single quotes'" if escapes else ""
        raise InputError(f"it is not valid TOML: {error}{hint}") from None
