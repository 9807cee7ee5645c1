"""A time limit, validated once and shared by the stages of a solve."""

import math
from time import perf_counter, time

from ..compiled.events import seconds_waited
from .scalars import real

GRACE = 0.25  # Seconds by which work may be expected to overrun a limit, and still be begun.


class Deadline:
    """The moment ``time_limit`` seconds from now; ``None`` never comes.

    The wait for machine code does not count, as counting it would only spoil the first answer.
    """

    __slots__ = ("_end",)

    def __init__(self, time_limit: float | None) -> None:
        if time_limit is None or (isinstance(time_limit, float) and time_limit == math.inf):
            self._end = math.inf
        else:
            self._end = _clock() + real(time_limit, "time_limit", 0)

    def __getstate__(self) -> tuple[float]:
        return (time() + self.remaining,)  # Processes share only the time of day.

    def __setstate__(self, state: tuple[float]) -> None:
        self._end = _clock() + state[0] - time()

    @property
    def remaining(self) -> float:
        """Seconds left: never negative, and infinite without a limit."""
        return max(self._end - _clock(), 0.0)

    @property
    def passed(self) -> bool:
        return self._end < math.inf and _clock() >= self._end

    def expire(self) -> None:
        """Bring the moment forward to now, so that solves on other threads end."""
        self._end = -math.inf

    def allows(self, seconds: float) -> bool:
        """Say whether work of this length, begun now, would end near enough to the limit."""
        return not self.passed and seconds <= self.remaining + GRACE


def _clock() -> float:
    return perf_counter() - seconds_waited()
