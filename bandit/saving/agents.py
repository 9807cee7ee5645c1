"""What is saved of an agent."""

import os
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from graphopt import InputError
from graphopt.core.files import checked_path

from ..log.event_sets import EventSet
from ..log.records import Declared, Edges, Name, Rewards, Round
from ..log.rotation import Bookmark, first_start, piece_id, pieces
from ..policies.policy import BatchPolicy
from ..serving.actions import Actions, checked_names, from_edges, to_edges
from ..serving.agent import Agent
from ..serving.features import Features
from ..serving.learner import Learner
from .schema import CATALOGUE, policy
from .values import Scope, Size, array, generator, optional


class SavedAgent(Struct, tag_field="kind", tag="Agent"):
    """A `Learner`'s fields, and the log's path: absolute, and from the folder of the save."""

    actions: list[Name]
    features: Declared
    graph: Edges | None
    min_probability: Annotated[float, Meta(ge=0, le=1)]
    log: str | None
    log_from_save: str | None
    policy: Any
    columns: Any
    rng: Any
    seeded: bool
    retired: list[str]
    included: dict[str, list[Size]]
    answered: dict[str, list[Size]]
    bookmarks: dict[str, Bookmark]
    awaited: str | None
    tables: list[str]
    recent: list[tuple[Round, Rewards]]


def write_agent(agent: Agent, path: Path) -> SavedAgent:
    state = agent.__getstate__()
    learner: Learner = state["learner"]
    log, from_save, actions = state["log"], None, learner.actions
    if log is not None:
        if path.resolve() == log.resolve():
            raise InputError(f"{path} is the agent's log; save to another file")
        with suppress(ValueError):  # On Windows they may be on two drives.
            from_save = os.path.relpath(log, path.parent)
    return SavedAgent(
        actions=list(actions.names),
        features=learner.features.declared,
        graph=None if actions.known is None else to_edges(actions.known),
        min_probability=actions.floor,
        log=None if log is None else str(log),
        log_from_save=from_save,
        policy=CATALOGUE.write(learner.policy),
        columns=CATALOGUE.write(learner.columns),
        rng=CATALOGUE.write(learner.rng),
        seeded=learner.seeded,
        retired=sorted(learner.retired),
        included={session: ends.tolist() for session, ends in learner.included.runs.items()},
        answered={session: ends.tolist() for session, ends in learner.answered.runs.items()},
        bookmarks=learner.bookmarks,
        awaited=learner.awaited,
        tables=sorted(learner.tables),
        recent=list(learner.recent.values()),
    )


def read_agent(stored: SavedAgent, scope: Scope, path: Path) -> Agent:
    names, features = checked_names(stored.actions, "actions"), Features(stored.features)
    scope.bind("K", len(names))
    columns = optional(array("int64", "d"))(stored.columns, scope)
    if columns is not None and not ((columns >= 0) & (columns < len(features.columns))).all():
        raise InputError("columns lists one that the features lack")
    learnt = policy(stored.policy, scope)
    width = len(features.columns if columns is None else columns)
    if isinstance(learnt, BatchPolicy) and learnt.context_shape not in (None, (width,)):
        raise InputError("the policy does not take the features' columns")
    graph = None if stored.graph is None else from_edges(stored.graph)
    learner = Learner(
        policy=learnt,
        features=features,
        columns=columns,
        actions=Actions(names, graph, stored.min_probability),
        rng=generator(stored.rng, scope),
        seeded=stored.seeded,
        retired=set(stored.retired),
        recent=OrderedDict((decided.id, (decided, given)) for decided, given in stored.recent),
        included=EventSet(stored.included),
        answered=EventSet(stored.answered),
        bookmarks=stored.bookmarks,
        awaited=stored.awaited,
        tables=frozenset(stored.tables),
    )
    agent = object.__new__(Agent)
    agent.__setstate__({"learner": learner, "log": _log(stored, path)})
    return agent


def _log(stored: SavedAgent, path: Path) -> Path | None:
    """A log that was moved or copied along with the save is the one that is meant."""
    if stored.log is None:
        return None
    places = [checked_path(stored.log, "log")]
    if stored.log_from_save is not None:
        moved = os.path.abspath(path.parent / checked_path(stored.log_from_save, "log"))
        places.insert(0, Path(moved))
    found = {log: pieces(log, stored.included) for log in places}
    for log in places:  # Another agent's log may have the same name.
        if stored.awaited in (piece_id(first_start(piece)) for piece in found[log]):
            return log
    return next((log for log in places if found[log]), places[-1])
