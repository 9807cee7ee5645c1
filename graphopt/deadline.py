"""A time limit, validated once and shared by the stages of a solve."""

import math
from time import perf_counter

from numba.core import event

from .arguments import number

_COMPILING = event.TimingListener()
event.register("numba:compile", _COMPILING)


class Deadline:
    """The moment ``time_limit`` seconds from now; ``None`` never comes.

    Compiling does not count. It cannot be cut short, so counting it would only spoil the answer.
    """

    __slots__ = ("_end",)

    def __init__(self, time_limit: float | None) -> None:
        if time_limit is None or (isinstance(time_limit, float) and time_limit == math.inf):
            self._end = math.inf
        else:
            self._end = _clock() + number(time_limit, "time_limit", allow_zero=True)

    @property
    def remaining(self) -> float:
        """Seconds left: never negative, and infinite without a limit."""
        return max(self._end - _clock(), 0.0)

    @property
    def passed(self) -> bool:
        return self._end < math.inf and _clock() >= self._end


def _clock() -> float:
    return perf_counter() - (float(_COMPILING.duration) if _COMPILING.done else 0.0)
