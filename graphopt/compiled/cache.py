"""Machine code on disk, kept only as long as every source that went into it is unchanged.

numba looks at a kernel's own file alone, so after an upgrade it would go on running the old code
of whatever the kernel calls in other files.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_IMPORT = re.compile(rb"\n *from (\.+)([\w.]*) import (\([^)]*\)|.*)")
# Registered with numba and not imported, so no kernel's imports lead here.
_EXTENSIONS = [Path(__file__).with_name("lowering.py")]


class SourceCache(FunctionCache):  # type: ignore[misc]
    """A kernel's cache, keyed on its sources. Any failure of it means compiling, not an error."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = digest(Path(function.__code__.co_filename))
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: object, context: object) -> object:
        with suppress(Exception):  # A damaged pickle can raise anything.
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    """An index and its files of code. Each file says what it holds.

    numba writes the index first, so a full disk or a kill can leave a new index over old code.
    """

    def save(self, key: object, code: object) -> None:
        super().save(key, (self._source_stamp, key, code))

    def load(self, key: object) -> object:
        found = super().load(key)
        return found[2] if found and found[:2] == (self._source_stamp, key) else None

    def _load_index(self) -> object:
        with suppress(Exception):  # A damaged index is an empty one, and is then written over.
            return super()._load_index()
        return {}


@cache
def digest(path: Path) -> str:
    """Hash a module with all of the package that it imports, directly or not."""
    reached, waiting = {}, [path, *_EXTENSIONS]
    while waiting:
        if (module := waiting.pop()) not in reached:
            reached[module], imported = _read(module)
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
