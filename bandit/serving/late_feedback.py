"""Finding a decision that has left an agent's memory: in the caller's hands, or in the log."""

from pathlib import Path

from graphopt import InputError

from ..log.lookup import decision_in_place, history
from ..log.records import Feedback, Rewards, Round
from ..log.rotation import pieces
from .learner import Learner


def find_decision(
    learner: Learner, log: Path | None, identifier: str, kept: Round | None, given: object
) -> tuple[Round, Rewards]:
    """Return a decision and its rewards so far. ``kept`` is its record, if the caller has that.

    If not all its rewards can be found, those ``given`` now are refused unless they are repeats.
    """
    decided = kept or _logged(learner, log, identifier)
    if not learner.is_answered(decided):  # As most late feedback is, which so needs no search.
        return decided, {}
    records = list(history(pieces(log, learner.included.runs), identifier))
    earlier = learner.earlier(records)
    if Round not in map(type, records) and learner.new_rewards(decided, earlier, given):
        raise InputError(
            f"decision {identifier} may already have these rewards, and is too old to tell "
            "without the log that has it; give the agent a log, and keep its pieces"
        )
    return decided, earlier


def _logged(learner: Learner, log: Path | None, identifier: str) -> Round:
    found: Round | Feedback | None = None if log is None else decision_in_place(log, identifier)
    found = found or next(history(pieces(log, learner.included.runs), identifier), None)
    if (decided := found.decision if isinstance(found, Feedback) else found) is None:
        where = f", nor in {log}" if log else "; with a log, older ones are found too"
        raise InputError(f"unknown id {identifier!r:.60}: it is not a recent decision{where}")
    return decided
