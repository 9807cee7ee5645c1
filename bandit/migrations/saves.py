"""Version 1 of `save_policy`'s format.

Its policies and oracles have fewer attributes, as in pickles of that time, and so has an agent.
"""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ..log.records import Rewards, Round
from ..saving.values import Scope
from .attributes import agent_fields, found_log, upgraded
from .pickles import loads


class _Agent(msgspec.Struct):
    log: str | None
    rng: dict[str, Any]
    included: dict[str, list[int]]
    recent: list[tuple[Round, Rewards]]


def from_version_1(stored: dict[str, Any], scope: Scope, path: Path) -> dict[str, Any]:
    """Return a file's state in the present version, and have the scope upgrade its objects."""
    scope.upgraded, scope.loads = upgraded, partial(loads, folder=path.parent)
    if stored.get("kind") != "Agent":
        return stored
    old = msgspec.convert(stored, _Agent)
    log = old.log and str(found_log(old.log, old.included, path.parent))
    added = agent_fields(int(str(old.rng.get("increment")), 16), old.included, old.recent, log)
    return stored | added | {"log": log, "log_from_save": None}
