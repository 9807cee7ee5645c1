"""Which of the logs' events a learner has taken in."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from .records import Event


class Included:
    """A set of events, as runs of their numbers. A session has one run unless some were missed.

    Attributes
    ----------
    runs
        For each session, in ascending order: a run's first number, the one after its last, and so
        on. An event is in a run if an odd count of these is at most its number.
    """

    def __init__(self, runs: Mapping[str, Sequence[int]]) -> None:
        self.runs = {session: list(ends) for session, ends in runs.items()}

    def has(self, session: str, n: int) -> bool:
        return bisect_right(self.runs.get(session, ()), n) % 2 == 1

    def add(self, event: Event) -> None:
        """Take in an event that is not yet included."""
        ends = self.runs.setdefault(event.session, [])
        if ends and ends[-1] == event.n:
            ends[-1] += 1
            return
        for end in (event.n, event.n + 1):  # An end that two runs share is none.
            at = bisect_right(ends, end)
            if at and ends[at - 1] == end:
                del ends[at - 1]
            else:
                ends.insert(at, end)
