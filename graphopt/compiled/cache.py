"""Machine code on disk, under a digest of every source that went into it.

numba's own cache looks at a kernel's file alone, so after an upgrade it would go on running the old
code of whatever the kernel calls in other files. It also passes over a folder that is read-only.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.files import write_file

_IMPORT = re.compile(rb"\n *from (\.+)([\w.]*) import (\([^)]*\)|.*)")
_HERE = Path(__file__).parent
# These shape all machine code, though no kernel imports them.
_COMPILER = [_HERE / f"{name}.py" for name in ("compiler", "lowering", "packs", "bits", "lapack")]


class Entry:
    """A kernel's place in the cache, with a file for each variant of its machine code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.solver = function.__module__.partition(".")[2].partition(".")[0]
        self._stem: str | None = None
        with suppress(OSError):  # Without its sources, a kernel is not cached.
            sources = digest(Path(function.__code__.co_filename))
            self._stem = f"{function.__module__}.{function.__name__}.{sources[:24]}"

    @cached_property
    def stored(self) -> bool:
        """Whether there was machine code for these sources, on any machine, when first asked."""
        return any(self._stem in _stems(folder) for folder in folders())

    def read(self, variant: str) -> Iterator[bytes]:
        for file in self._files(variant):
            with suppress(OSError):
                yield file.read_bytes()

    def write(self, variant: str, content: bytes) -> None:
        for file in self._files(variant)[-1:]:
            with suppress(OSError, InputError):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_file(file, content, kind="machine code", is_kind=lambda _: True)

    def _files(self, variant: str) -> list[Path]:
        if self._stem is None:
            return []
        return [folder / f"{self._stem}.{variant}.nbc" for folder in folders()]


@cache
def folders() -> list[Path]:
    """List the folders to read. They end with the first that can be written, if there is one."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    first = Path(chosen, "graphopt") if chosen else _HERE / "__pycache__"
    if os.access(next(filter(os.path.exists, [first, *first.parents]), first), os.W_OK):
        return [first]
    own = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [first, Path(own, "graphopt")] if os.path.isabs(own) else [first]


@cache
def _stems(folder: Path) -> set[str]:
    with suppress(OSError):
        return {name.rsplit(".", 2)[0] for name in os.listdir(folder)}
    return set()


@cache
def digest(path: Path) -> str:
    """Hash a module with all of the package that it imports, directly or not."""
    reached, waiting = {}, [path, *_COMPILER]
    while waiting:
        if (module := waiting.pop()) not in reached:
            reached[module], imported = _read(module)
            if module.parent != _HERE:  # What `compiled` imports goes into no machine code.
                waiting += imported
    return hashlib.sha256(b"".join(sorted(reached.values()))).hexdigest()


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    source = path.read_bytes()
    return hashlib.sha256(source).digest(), list(_imports(path, source))


def _imports(path: Path, source: bytes) -> Iterator[Path]:
    """Follow the relative imports. A parser would be neater, and add a tenth to start-up."""
    for dots, module, names in _IMPORT.findall(source):
        home = path.parents[len(dots) - 1].joinpath(*module.decode().split("."))
        if not home.is_dir():
            yield home.with_suffix(".py")
            continue
        for name in re.findall(r"\w+", names.decode().partition("#")[0]):
            choices = home / f"{name}.py", home / name / "__init__.py", home / "__init__.py"
            yield next(filter(Path.is_file, choices))
