"""Whether a run of the sparse method still closes its gap, by its steps and by its work."""

import math

STALLED, TOO_SLOW = "stalled", "too slow"

PATIENCE = 30  # A run has stalled once this many steps have not taken a tenth off the gap.
# It is too slow once halving the gap takes this many nanoseconds of work, or on a larger graph this
# many for each entry. Within a few halvings of the tolerance, it is allowed a few times as much.
SLOW, SLOW_EACH, NEAR, SPURT = 8e9, 1.5e4, 8.0, 3.0


class Pace:
    """Follows one run. One with a time limit is never too slow, as the caller has set its end."""

    def __init__(self, entries: int, tol: float, *, limited: bool) -> None:
        self._allowed = math.inf if limited else max(SLOW, SLOW_EACH * entries)
        self._tol, self._halved_to, self._halved_at = tol, math.inf, 0.0
        self._gaps: list[float] = []

    def verdict(self, gap: float, work: float) -> str | None:
        """Take the relative gap and the work so far, and say why to stop, if at all."""
        if work - self._halved_at > self._allowed * (SPURT if gap < NEAR * self._tol else 1.0):
            return TOO_SLOW
        if gap <= 0.5 * self._halved_to:
            self._halved_to, self._halved_at = gap, work
        self._gaps.append(gap)
        if len(self._gaps) > PATIENCE and gap > 0.9 * self._gaps[-PATIENCE]:
            return STALLED
        return None
