"""What the kernels need from the machine: bit operations, random numbers and a pace.

A set of nodes is a row of 64-bit words, in which node ``v`` is bit ``v & 63`` of word ``v >> 6``.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numba import types
from numba.core.cgutils import true_bit
from numba.extending import intrinsic
from numpy.typing import NDArray

from .jit import inlined_step

Words: TypeAlias = NDArray[np.int64]
Counters: TypeAlias = NDArray[np.int64]
# Indexing by an unsigned number spares numba's test for a negative index.
Nodes: TypeAlias = NDArray[np.uint32]

# Kernels count their work in steps of an inner loop, and return to Python after about this many,
# so that time limits and Ctrl-C take effect. Counts, not seconds, keep the solver deterministic.
SLICE = 2_000_000


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[Any], int]:
    """Turn an LLVM instruction on one word into a function for kernels."""

    def typed(_context: Any, _word: Any) -> Any:
        return types.int64(types.int64), lambda _c, builder, _s, args: emit(builder, args[0])

    return cast(Callable[[Any], int], intrinsic(typed))


# numba would make a float of a sum of signed and unsigned numbers.
signed = cast(Callable[[Any], int], np.int64)
# The second operand promises that the word is not zero.
lowest_bit = _instruction(lambda b, word: b.cttz(word, true_bit))
bit_count = _instruction(lambda b, word: b.ctpop(word))


@inlined_step
def random_below(seed: Counters, limit: int) -> int:
    """Draw from ``range(limit)``, for a limit below 2^32, and advance the generator in ``seed``."""
    seed[0] = np.uint64(seed[0]) * np.uint64(6364136223846793005) + np.uint64(1)  # Knuth's MMIX.
    draw: int = (seed[0] >> 33) & 0x7FFFFFFF
    return draw * limit >> 31
