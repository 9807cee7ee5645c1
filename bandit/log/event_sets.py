"""Sets of a log's events, such as those that a learner has taken in."""

from array import array
from bisect import bisect_right
from collections.abc import Mapping, Sequence

from .records import Event


class EventSet:
    """A set of events, as runs of their numbers.

    Attributes
    ----------
    runs
        For each session, in ascending order: a run's first number, the one after its last, and so
        on. An event is in a run if an odd count of these is at most its number.
    """

    def __init__(self, runs: Mapping[str, Sequence[int]]) -> None:
        self.runs = {session: array("q", ends) for session, ends in runs.items()}

    def has(self, session: str, n: int) -> bool:
        return bisect_right(self.runs.get(session, ()), n) % 2 == 1

    def add(self, event: Event) -> None:
        ends = self.runs.get(event.session)
        if not ends:
            self.runs[event.session] = array("q", (event.n, event.n + 1))
        elif ends[-1] == event.n:
            ends[-1] += 1
        elif not self.has(event.session, event.n):
            for end in (event.n, event.n + 1):  # An end that two runs share is none.
                at = bisect_right(ends, end)
                if at and ends[at - 1] == end:
                    del ends[at - 1]
                else:
                    ends.insert(at, end)

    def coarsen(self, session: str, most: int) -> None:
        """Fill in a session's oldest gaps, so that it has at most so many runs."""
        ends = self.runs[session]
        if len(ends) > 2 * most:
            del ends[1 : len(ends) - 2 * most + 1]
