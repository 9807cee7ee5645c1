"""What the kernels need from the machine: bit operations, random numbers and a pace.

A set of nodes is a row of 64-bit words, in which node ``v`` is bit ``v & 63`` of word ``v >> 6``.
`lowering` gives the bit operations their machine code.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from .steps import inlined_step

Words: TypeAlias = NDArray[np.int64]
Counters: TypeAlias = NDArray[np.int64]
# Indexing by an unsigned number spares numba's test for a negative index.
Nodes: TypeAlias = NDArray[np.uint32]

# Kernels count their work in steps of an inner loop, and return to Python after about this many,
# so that time limits and Ctrl-C take effect. Counts, not seconds, keep the solver deterministic.
SLICE = 2_000_000


# numba would make a float of a sum of signed and unsigned numbers, and NumPy would keep it narrow.
signed = cast(Callable[[Any], int], np.int64)

_BITS = tuple(np.int64(1) << np.arange(64))


def bit(v: int) -> int:
    """Return the word that holds node ``v`` alone. In Python, ``1 << 63`` would be no word."""
    return cast(int, _BITS[v & 63])


def lowest_bit(word: int) -> int:
    """Return the position of the lowest bit of a word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


def bit_count(word: int) -> int:
    return (int(word) % 2**64).bit_count()


@inlined_step
def random_below(seed: Counters, limit: int) -> int:
    """Draw from ``range(limit)``, for a limit below 2^32, and advance the generator in ``seed``."""
    # Knuth's MMIX.
    seed[0] = signed(np.uint64(seed[0]) * np.uint64(6364136223846793005) + np.uint64(1))
    draw: int = (seed[0] >> 33) & 0x7FFFFFFF
    return draw * limit >> 31
