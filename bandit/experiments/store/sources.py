"""Which code computes a run: our sources, the libraries' versions, and the user's own files."""

import ast
import hashlib
import inspect
import marshal
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import graphopt
from graphopt import InputError

OURS = ("graphopt", "graphbandit")
_LIBRARIES = ("numpy", "scipy", "numba", "highspy", "cvxpy", "clarabel", "ecos", "scs", "networkx")
# For each of the user's modules, the import that was seen last, and its file's digest then.
_IMPORTS: dict[str, tuple[object, str]] = {}


def versions() -> dict[str, str]:
    """Return what every run is computed with."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    ours = f"{graphopt.__version__}+{_our_sources()}"
    return {"python": python, "graphopt": ours} | {name: version(name) for name in _LIBRARIES}


def version(distribution: str) -> str:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return "none"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OwnCode:
    """Follows the user's code from file to file, by its import statements.

    ``modules`` has the digest of each imported module that has been met.
    """

    def __init__(self, plugins: Iterable[Path]) -> None:
        self._plugins = list(plugins)
        self._read = cache(_read)
        self.modules: dict[str, str] = {}

    def behind(self, value: object) -> list[str]:
        """Return the digests of a class's or a function's sources, and its libraries' versions."""
        files, imported, found = set(self._plugins), set[str](), set[str]()
        for names in _namespaces(value):
            if names.get("__file__") and Path(names["__file__"]).is_file():
                files.add(Path(names["__file__"]))
            else:  # A notebook has no file. Its functions stand for it, and its names for imports.
                members = [value, *names.values()]
                functions = (f for m in members for f in _functions(m) if f.__globals__ is names)
                found.update(_code_digest(function) for function in functions)
                imported.update(home(member) for member in members)
        digests: dict[Path, str] = {}
        while files or imported:
            for package in imported - found - {*OURS, *sys.stdlib_module_names, "__main__"}:
                own = _own_files(package)
                found.update([package] if own else _library(package))
                files.update(own)
            imported = set()
            for file in files - digests.keys():
                digests[file], packages = self._read(file)
                imported |= packages
            files = set()
        self._note_imports(digests)
        return sorted({*found, *digests.values()})

    def _note_imports(self, digests: dict[Path, str]) -> None:
        """Refuse a stale module: this process would run its old text, and workers its new."""
        by_file = {str(file): digest for file, digest in digests.items()}
        for name, module in list(sys.modules.items()):
            spec = getattr(module, "__dict__", {}).get("__spec__")
            if name != "__main__" and (digest := by_file.get(getattr(spec, "origin", ""))):
                if name not in _IMPORTS or _IMPORTS[name][0] is not spec:
                    _IMPORTS[name] = spec, digest
                if _IMPORTS[name][1] != digest:
                    raise InputError(
                        f"{module.__file__} has changed since it was imported; reload it with "
                        "importlib.reload, or start Python again"
                    )
                if not _is_installed(Path(str(module.__file__))):
                    self.modules[name] = digest


def home(value: object) -> str:
    """Return the top-level package that a module, function, class or instance comes from."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(name or "builtins").partition(".")[0]


@cache
def _our_sources() -> str:
    roots = Path(inspect.getfile(graphopt)).parent, Path(__file__).parents[2]
    files = (file for root in roots for file in sorted(root.rglob("*.py"), key=Path.as_posix))
    text = "\0".join(file.read_text(encoding="utf-8") for file in files)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _namespaces(value: Any) -> Iterator[dict[str, Any]]:
    """Yield the globals of wherever a function, or a class and its bases, were defined."""
    for part in getattr(value, "__mro__", [value]):
        if home(part) not in (*OURS, *sys.stdlib_module_names):
            yield from (function.__globals__ for function in _functions(part))
            if module := sys.modules.get(part.__module__):
                yield vars(module)


def _functions(value: Any) -> list[FunctionType]:
    """Return a function, or a class's methods, from beneath any decorators."""
    members = vars(value).values() if isinstance(value, type) else [value]
    inner = (inspect.getattr_static(member, "__wrapped__", member) for member in members)
    return [function for function in inner if isinstance(function, FunctionType)]


def _code_digest(function: FunctionType) -> str:
    """Digest a function's code, and the defaults of its parameters that are numbers or text."""
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    written = [repr(value) for value in defaults if isinstance(value, str | int | float | None)]
    # Later versions of marshal's format depend on reference counts.
    return hashlib.sha256(marshal.dumps((function.__code__, written), 2)).hexdigest()


def _read(file: Path) -> tuple[str, set[str]]:
    """Return a file's digest, and the top-level packages that it imports."""
    packages: set[str] = set()
    with suppress(SyntaxError, ValueError):  # It is not Python's source, or the runs will say so.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                packages.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                packages.add(_package_of(file) if node.level else node.module or "")
    return file_digest(file), {name.partition(".")[0] for name in packages}


def _package_of(file: Path) -> str:
    folder = file.parent
    while (folder.parent / "__init__.py").exists():
        folder = folder.parent
    return folder.name


def _own_files(package: str) -> list[Path]:
    """Return all the files of a top-level module or package, unless it is installed or absent."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(package):
            places = [*map(Path, spec.submodule_search_locations or [spec.origin or ""])]
            own = [place for place in places if not _is_installed(place)]
            return [f for p in own for f in ([p] if p.is_file() else p.rglob("*.py"))]
    return []


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _library(package: str) -> list[str]:
    return [f"{name} {version(name)}" for name in _distributions().get(package, [])]


_distributions = cache(metadata.packages_distributions)
