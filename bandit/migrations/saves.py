"""Version 1 of `save_policy`'s format.

Its policies and oracles have fewer attributes, as in pickles of that time, and so has an agent.
"""

from pathlib import Path
from typing import Any

import msgspec

from ..log.records import Rewards, Round
from ..log.rotation import pieces
from ..saving.values import Scope
from .attributes import agent_fields, upgraded
from .pickles import loads


class _Agent(msgspec.Struct):
    log: str | None
    rng: dict[str, Any]
    included: dict[str, list[int]]
    recent: list[tuple[Round, Rewards]]


def from_version_1(stored: dict[str, Any], scope: Scope, path: Path) -> dict[str, Any]:
    """Return a file's state in the present version, and have the scope upgrade its objects."""
    scope.upgraded, scope.loads = upgraded, loads
    if stored.get("kind") != "Agent":
        return stored
    old = msgspec.convert(stored, _Agent)
    log = old.log
    # A relative path was taken from the working folder. If that has changed, try the save's.
    if log and not pieces(Path(log), old.included) and pieces(path.parent / log, old.included):
        log = str(path.parent / log)
    added = agent_fields(int(str(old.rng.get("increment")), 16), old.included, old.recent, log)
    return stored | added | {"log": log, "log_from_save": None}
