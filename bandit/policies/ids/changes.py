"""Noticing that the rewards have changed, by betting that they have."""

import numpy as np

from graphopt.exploration.monitors import STAKES, settle_bets
from graphopt.least_squares import KernelState

from ...arrays import Among, Floats, Integers
from ..rows import carried


class ChangeDetector(KernelState):
    """Bets that the leader has fallen or a rival has risen, the two changes that cost anything.

    While the model is right no bet gains on average, so great wealth is evidence against it. The
    threshold grows with the rewards seen, which keeps false alarms rare however long the run.
    A model that never fitted would be restarted for ever, so its habitual errors do not count.

    Attributes
    ----------
    alarms
        How many there have been.
    """

    def __init__(self, actions: int, rewards: int) -> None:
        self._wealth = np.ones((2, STAKES, actions))
        self._habits = np.zeros((2, 2, actions))
        self._rewards = rewards
        self.alarms = 0

    def alarmed(self, actions: Integers, surprises: Floats, leader: int) -> bool:
        """Settle the bets on a round's rewards. After an alarm, they begin afresh."""
        self._rewards += actions.size
        most = settle_bets(self._wealth, self._habits, actions, surprises, leader)
        if most <= 10 * self._rewards**1.5:
            return False
        self.alarm()
        return True

    def alarm(self) -> None:
        self._wealth.fill(1.0)
        self.alarms += 1

    def suspicions(self, among: Among) -> Floats:
        """Return the boldest bets on a rise. They are 1 where nothing is suspected."""
        return self._wealth[0, 0, among]

    def reindex(self, sources: Integers) -> None:
        self._wealth = np.ascontiguousarray(carried(self._wealth, sources, 1.0))
        self._habits = np.ascontiguousarray(carried(self._habits, sources, 0.0))
