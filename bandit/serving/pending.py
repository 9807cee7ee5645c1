"""Finding the decision that feedback answers: in memory, in the caller's hands, or in the log."""

from pathlib import Path
from typing import NamedTuple

from graphopt import InputError

from ..log.lookup import decision_in_place, history
from ..log.records import Feedback, Rewards, Round
from ..log.rotation import pieces
from .learner import Learner


class Pending(NamedTuple):
    """A decision, the rewards that it is known to have, and whether those are all that it has."""

    decided: Round
    earlier: Rewards
    complete: bool = True


def pending(learner: Learner, log: Path | None, identifier: str, kept: Round | None) -> Pending:
    """Return the decision with an id. ``kept`` is its record, if the caller has that."""
    if identifier in learner.recent:
        return Pending(*learner.recent[identifier])
    decided = kept or _logged(learner, log, identifier)
    if not learner.is_answered(decided):  # As most late feedback is, which so needs no search.
        return Pending(decided, {})
    records = list(history(pieces(log, learner.included.runs), identifier))
    return Pending(decided, learner.earlier(records), any(type(r) is Round for r in records))


def _logged(learner: Learner, log: Path | None, identifier: str) -> Round:
    found: Round | Feedback | None = None if log is None else decision_in_place(log, identifier)
    found = found or next(history(pieces(log, learner.included.runs), identifier), None)
    if (decided := found.decision if isinstance(found, Feedback) else found) is None:
        where = f", nor in {log}" if log else "; with a log, older ones are found too"
        raise InputError(f"unknown id {identifier!r:.60}: it is not a recent decision{where}")
    return decided
