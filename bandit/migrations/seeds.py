"""Whether a stored generator had a seed, which no earlier release recorded.

PCG64's increment never changes. NumPy's `SeedSequence` makes it from four 32-bit words of entropy,
by steps that can each be undone. A seed below 2**64, alone or as an agent's ``[seed, 1]``, leaves
the last word 0. The system's entropy does so once in 2**32.
"""

from itertools import permutations

_WORD = 2**32
# The constants of `SeedSequence`: a first key and its multiplier, for the input and the output.
_INPUT = [0x43B0D7E5 * 0x931E8875**i % _WORD for i in range(17)]
_OUTPUT = [0x8B51F9DD * 0x58F38DED**i % _WORD for i in range(9)]
_LEFT, _RIGHT = 0xCA01F9DD, 0x4973F715


def had_seed(increment: int) -> bool:
    """The increment is ``2 s + 1`` modulo 2**128, so the top bit of s may have been either."""
    return any(_last_entropy(increment >> 1 | top) == 0 for top in (0, 2**127))


def _last_entropy(stream: int) -> int:
    words = [(stream >> shift) % _WORD for shift in (64, 96, 0, 32)]
    pool = [_unhashed(word, *_OUTPUT[i : i + 2]) for i, word in enumerate(words, 4)]
    for i, (source, target) in reversed(list(enumerate(permutations(range(4), 2), 4))):
        hashed = _folded((pool[source] ^ _INPUT[i]) * _INPUT[i + 1] % _WORD)
        pool[target] = (_folded(pool[target]) + _RIGHT * hashed) * pow(_LEFT, -1, _WORD) % _WORD
    return _unhashed(pool[3], *_INPUT[3:5])


def _unhashed(word: int, key: int, multiplier: int) -> int:
    return (_folded(word) * pow(multiplier, -1, _WORD) % _WORD) ^ key


def _folded(word: int) -> int:
    """This is its own inverse."""
    return word ^ word >> 16
