"""The decisions whose rewards have yet to come."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from graphopt.least_squares import Plan

from ...arrays import Integers

Ticket: TypeAlias = int | str
Note: TypeAlias = tuple[int, int, float, int]  # A round, leader, tide, and rewards still to come.

_MOST_DECISIONS = 1024
_MOST_NUMBERS = 2**20  # In all plans together.


class Pending:
    """A note of each open decision, and the plan of what it will teach while that is expected.

    A plan is given up when its feedback comes, or at twice the longest delay yet seen. Memory is
    bounded: the oldest decisions are forgotten, and their rewards are learnt without a note.
    """

    def __init__(self) -> None:
        self._notes: OrderedDict[Ticket, Note] = OrderedDict()
        self._plans: OrderedDict[Ticket, Plan] = OrderedDict()
        self._numbers = 0
        self._longest: int | None = None
        self._newest = 0  # The last round whose decision has been answered.

    @property
    def plans(self) -> Iterable[Plan] | None:
        return self._plans.values() if self._plans else None

    def add(self, ticket: Ticket, note: Note, plan: Plan) -> None:
        self._notes[ticket], self._plans[ticket] = note, plan
        self._numbers += plan_size(plan)
        if len(self._notes) > _MOST_DECISIONS:
            self._release(self._notes.popitem(last=False)[0])
        while self._numbers > _MOST_NUMBERS and len(self._plans) > 1:
            self._release(next(iter(self._plans)))

    def replan(self, ticket: Ticket, plan: Plan) -> Plan:
        """Give the latest decision another plan, and return the one that it had."""
        old, self._plans[ticket] = self._plans[ticket], plan
        self._numbers += plan_size(plan) - plan_size(old)
        self._notes[ticket] = *self._notes[ticket][:3], plan[1].size
        return old

    def rename(self, old: Ticket, new: Ticket) -> None:
        """Give the latest decision another ticket."""
        if old in self._plans and new not in self._notes:
            self._notes[new], self._plans[new] = self._notes.pop(old), self._plans.pop(old)

    def note(self, ticket: Ticket | None) -> Note | None:
        return None if ticket is None else self._notes.get(ticket)

    def lag(self, ticket: Ticket | None) -> int:
        """Return by how many rounds a later decision's feedback has overtaken this one's."""
        if ticket is None or not self._notes:
            return 0
        note = self._notes.get(ticket) or next(iter(self._notes.values()))  # It is older still.
        return max(self._newest - note[0], 0)

    def answer(self, ticket: Ticket | None, rewards: int, now: int) -> Plan | None:
        """Count some rewards as come, and return the plan that they end, if any."""
        if ticket is None or ticket not in self._notes:
            return None
        made, leader, tide, awaited = self._notes[ticket]
        if rewards < awaited:
            self._notes[ticket] = made, leader, tide, awaited - rewards
        else:
            del self._notes[ticket]
        self._longest, self._newest = max(self._longest or 0, now - made), max(self._newest, made)
        return self._release(ticket)

    def expire(self, now: int, counts: Integers) -> Iterator[Plan]:
        """Give up the plans that are overdue, oldest first, given each model's count of rewards.

        None is before the first answer, nor while one of its models has had no reward. An action
        that reports late or never would else look untried, and be played in every round.
        """
        while self._plans and self._longest is not None:
            ticket, plan = next(iter(self._plans.items()))
            if now - self._notes[ticket][0] < 2 * self._longest or not counts[plan[1]].all():
                return
            self._release(ticket)
            yield plan

    def reindex(self, sources: Integers, size: int, models: bool) -> None:
        """Follow ``size`` actions to their new positions. Say if the plans' models are actions."""
        places = np.full(size + 1, -1, np.intp)  # The last stands for an action that has gone.
        places[sources[sources >= 0]] = np.flatnonzero(sources >= 0)
        for ticket, (made, leader, tide, awaited) in self._notes.items():
            self._notes[ticket] = made, places.item(leader), tide, awaited
        if models:
            for ticket, (rows, actions, chances) in self._plans.items():
                kept = places[actions] >= 0
                self._plans[ticket] = rows, places[actions[kept]], chances[kept]
            self._numbers = sum(map(plan_size, self._plans.values()))

    def _release(self, ticket: Ticket) -> Plan | None:
        if (plan := self._plans.pop(ticket, None)) is not None:
            self._numbers -= plan_size(plan)
        return plan


def plan_size(plan: Plan) -> int:
    """Count the numbers that a plan holds."""
    return plan[0].size + 2 * plan[1].size
