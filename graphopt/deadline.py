"""A time limit, validated once and shared by the stages of a solve."""

import math
from time import perf_counter

from .arguments import number


class Deadline:
    """The moment ``time_limit`` seconds from now; ``None`` never comes."""

    __slots__ = ("_end",)

    def __init__(self, time_limit: float | None) -> None:
        if time_limit is None or (isinstance(time_limit, float) and time_limit == math.inf):
            self._end = math.inf
        else:
            self._end = perf_counter() + number(time_limit, "time_limit", allow_zero=True)

    @property
    def remaining(self) -> float:
        """Seconds left: never negative, and infinite without a limit."""
        return max(self._end - perf_counter(), 0.0)

    @property
    def passed(self) -> bool:
        return perf_counter() >= self._end
