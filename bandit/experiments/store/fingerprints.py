"""A digest of a value and of all the user's code and data that it reaches.

Code counts by its bytecode, which is what runs: a file may have been edited since its import, and a
notebook's cell has no file. Installed code counts by its name, its version and its module's source.
"""

import copyreg
import dis
import hashlib
import random
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from graphopt import FeedbackGraph
from graphopt.core.errors import warn

_OURS = ("graphopt", "graphbandit")
_SCALARS = (type(None), bool, int, float, complex, str, bytes, range)
# How the names begin of what Python notes on a class or a module, which says nothing of its work.
_NOTES = (
    *("__doc__", "__module__", "__dict__", "__weakref__", "__slotnames__", "__firstlineno__"),
    *("__builtins__", "__spec__", "__loader__", "__file__", "__cached__", "__path__"),
    *("__warningregistry__", "__annotat", "_abc_"),
)
# For each of the user's modules, the import that was seen last, and its file's digest then.
_IMPORTS: dict[str, tuple[object, str]] = {}


def fingerprint(value: object, *, code: bool = True) -> str:
    """Return 20 hex digits, the same in every process. Without ``code``, follow data only."""
    digest, pending = hashlib.sha256(), [value]
    seen: dict[int, tuple[int, object]] = {}  # Holding an object keeps its id from being reused.
    while pending:
        item = pending.pop()
        if type(item) in _SCALARS:
            token = ascii(item)
        elif id(item) in seen:
            token = f"again {seen[id(item)][0]}"
        else:
            if type(item) not in (tuple, frozenset):  # Python shares equal ones as it pleases.
                seen[id(item)] = len(seen), item
            parts = _parts(item, code)
            pending += parts
            token = f"{len(parts)} parts"
        digest.update(f"{token}\n".encode())
    return digest.hexdigest()[:20]


def own_modules() -> list[types.ModuleType]:
    """Return the user's modules that the digests so far have met."""
    return [sys.modules[name] for name in _IMPORTS if name in sys.modules]


def _parts(item: Any, code: bool) -> list[Any]:
    if type(item) in (list, tuple):
        return [type(item).__name__, *item]
    if type(item) in (dict, types.MappingProxyType):
        return ["dict", *item.items()]
    if isinstance(item, set | frozenset):
        return ["set", *sorted(item, key=repr)]
    if type(item) is np.ndarray and not item.dtype.hasobject:
        return [item.dtype.str, item.shape, hashlib.sha256(item.tobytes()).hexdigest()]
    if isinstance(item, FeedbackGraph):
        matrix = item.to_sparse().sorted_indices()
        positions = (matrix.indptr.astype("<i8"), matrix.indices.astype("<i8"))
        return ["graph", item.labels, *positions, matrix.data.astype("<f8")]
    if isinstance(item, types.CodeType):
        names = item.co_names, item.co_varnames
        return [item.co_code, item.co_exceptiontable, item.co_argcount, *names, item.co_consts]
    if isinstance(item, types.FunctionType | type | types.ModuleType):
        return _definition(item, code)
    return ["unseeded"] if _unseeded(item) else _state(item)


def _definition(item: Any, code: bool) -> list[Any]:
    """Take a function, a class or a module apart if it is the user's, and otherwise name it."""
    is_module, is_function = isinstance(item, types.ModuleType), type(item) is types.FunctionType
    if is_function:  # A decorator's wrapper takes the module of what it wraps, but not its globals.
        home = item.__globals__.get("__name__")
    else:
        home = item.__name__ if is_module else item.__module__
    parts: list[Any] = [getattr(item, "__qualname__", home)]
    origin = _installed(str(home))
    if is_function and (code or origin is None):
        for cell in item.__closure__ or ():
            with suppress(ValueError):  # It is empty.
                parts.append(cell.cell_contents)
    if origin is not None or not code:
        return [*parts, origin]
    parts.append(_edit_since_import(str(home)))
    if is_function:
        return [
            *parts,
            item.__code__,
            item.__defaults__,
            item.__kwdefaults__,
            vars(item),
            *_used(item),
        ]
    return [*parts, type(item), getattr(item, "__bases__", ()), *_members(vars(item))]


def _members(names: Mapping[str, object]) -> list[tuple[str, object]]:
    return [(name, names[name]) for name in sorted(names) if not name.startswith(_NOTES)]


def _used(function: types.FunctionType) -> Iterator[object]:
    """Yield the globals that a function reads, and the user's modules that it imports."""
    codes, known = [function.__code__], function.__globals__
    while codes:
        code = codes.pop()
        codes += [const for const in code.co_consts if isinstance(const, types.CodeType)]
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for i, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                if step.argval in known:
                    yield known[step.argval]
                elif step.argval in ("globals", "eval", "exec"):  # These may reach any of them.
                    yield _members(known)
            elif step.opname == "IMPORT_NAME":
                level, names = steps[i - 2].argval, steps[i - 1].argval
                with suppress(Exception):  # If it fails, so will the runs, which say why.
                    if level or _installed(step.argval.partition(".")[0]) is None:
                        yield __import__(step.argval, known, None, names, level)


def _unseeded(item: object) -> bool:
    """Whether this is a random generator that starts anywhere, so that its state says nothing."""
    if isinstance(item, np.random.Generator):  # The system gives it 128 bits.
        entropy = getattr(item.bit_generator.seed_seq, "entropy", None)
        return isinstance(entropy, int) and entropy >= 2**64
    return any(item is getattr(draw, "__self__", draw) for draw in (np.random.rand, random.random))


def _state(item: Any) -> list[Any]:
    """Take an object apart as pickle would."""
    if isinstance(item, staticmethod | classmethod | types.MethodType):
        return [type(item).__name__, item.__func__, getattr(item, "__self__", None)]
    if isinstance(item, property):
        return ["property", item.fget, item.fset]
    if isinstance(item, cached_property):
        return ["property", item.func]
    attributes = getattr(item, "__dict__", None)
    wraps = isinstance(attributes, Mapping) and "__wrapped__" in attributes
    if wraps and _installed(
        type(item).__module__
    ):  # The rest is a cache, as lru_cache or njit has.
        return [type(item), item.__wrapped__]
    try:
        reducer = copyreg.dispatch_table.get(type(item))
        reduced = reducer(item) if reducer else item.__reduce_ex__(4)
    except Exception:
        return [type(item), attributes]
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _installed(name: str) -> str | None:
    """Say which code a module holds, or return ``None`` if it is the user's own."""
    package = name.partition(".")[0]
    if package in _OURS or package in sys.builtin_module_names:
        return package
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None:
        with suppress(ValueError):
            file = getattr(find_spec(package), "origin", None)
    if file is None or package == "__main__":
        return None
    if {"site-packages", "dist-packages"} & set(Path(file).parts):
        version = getattr(sys.modules.get(package), "__version__", "")
        return f"{name} {version} {_installed_source(file)}"
    return package if Path(file).is_relative_to(sysconfig.get_path("stdlib")) else None


def _source(file: str) -> str:
    with suppress(OSError):
        return hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return ""


@cache
def _installed_source(file: str) -> str:
    return _source(file) if file.endswith(".py") else ""


def _edit_since_import(name: str) -> str | None:
    """Return the digest of a module's file if it has changed, since workers import it afresh."""
    spec: Any = getattr(sys.modules.get(name), "__spec__", None)
    if name == "__main__" or spec is None:
        return None
    now = _source(spec.origin or "")  # A folder without __init__.py has no file.
    if _IMPORTS.get(name, (None,))[0] is not spec:
        _IMPORTS[name] = spec, now
    if _IMPORTS[name][1] == now:
        return None
    message = f"{spec.origin} has changed since it was imported; reload it, or start Python again"
    warn(message)
    return now
