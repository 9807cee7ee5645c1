"""Handing kernels to numba. Importing this module imports numba, which is slow."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import llvmlite
import numba
from numba.core import event, serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from . import events, lowering  # noqa: F401  # Importing `lowering` registers it with numba.
from .cache import Entry
from .steps import UNREGISTERED

# Division by zero gives infinity or NaN, as in NumPy, and these two flags keep both.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def dispatcher(function: Callable[..., Any], options: dict[str, bool], entry: Entry) -> Any:
    """Return numba's object for a kernel, once numba knows of every step so far."""
    with global_compiler_lock:
        while UNREGISTERED:
            step, inlined = UNREGISTERED.pop()
            own = {"_nrt": False, "forceinline": inlined, "pipeline_class": _StepCompiler}
            register_jitable(**_OPTIONS, **own)(step)
    compiled = numba.njit(**_OPTIONS | options, no_cfunc_wrapper=True)(function)
    compiled._cache = _Cache(entry)
    return compiled


class _StepCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), "step")


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A step's LLVM code, which is only ever linked into kernels.

    numba would write machine code for it too, and again at each level of calls above it. It is
    still optimised by itself: leaving that to the kernel made the reductions a quarter slower.
    """

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, _name: str) -> int:
        return 0


class _Cache(NullCache):  # type: ignore[misc]
    """What numba asks of a cache. Any failure of it means compiling, not an error."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    def load_overload(self, signature: object, context: Any) -> object:
        context.refresh()
        for content in self._entry.read(_variant(signature, context)):
            with suppress(Exception):  # A damaged pickle can raise anything.
                return CompileResult._rebuild(context, *pickle.loads(content))
        events.announce(self._entry.solver)
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Addresses hold in this process alone.
            variant = _variant(signature, compiled.target_context)
            self._entry.write(variant, serialize.dumps(compiled._reduce()))


def _variant(signature: object, context: Any) -> str:
    """Hash all that decides the machine code, apart from our sources."""
    versions = sys.version_info[:2], numba.__version__, llvmlite.__version__
    settings = context.codegen().magic_tuple(), numba.config.BOUNDSCHECK
    return hashlib.sha256(repr((str(signature), versions, settings)).encode()).hexdigest()[:16]


class _Timer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        events.begin_wait()

    def on_end(self, _: object) -> None:
        events.end_wait()


event.register("numba:compiler_lock", _Timer())  # The lock is held to compile, and to load.
