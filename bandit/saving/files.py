"""`save_policy` and `load_policy`: one JSON object, with a version and a checksum."""

import codecs
import hashlib
import os
import secrets
import shutil
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from graphopt import InputError

from ..arguments import flag
from ..log.coverage import Included
from ..log.records import (
    UNREADABLE,
    Declared,
    Edges,
    Name,
    PathLike,
    Rewards,
    Round,
    as_path,
    opened,
)
from ..serving.actions import Actions, checked_names, from_edges, to_edges
from ..serving.agent import Agent
from ..serving.features import Features
from ..serving.learner import Learner
from .schema import CATALOGUE, policy
from .values import Scope, UnpicklingError, UntrustedError, array, generator, optional, unpickle

FORMAT, VERSION = "graphbandit-policy", 1


class _Header(Struct):
    format: str
    version: int


class _File(_Header):
    sha256: str  # Of the bytes of `state`, as they stand in the file.
    state: Raw


class _Agent(Struct, tag_field="kind", tag="Agent"):
    actions: list[Name]
    features: Declared
    graph: Edges | None
    min_probability: Annotated[float, Meta(ge=0, le=1)]
    log: str | None
    policy: Any
    columns: Any
    rng: Any
    retired: list[str]
    included: dict[str, list[int]]
    recent: list[tuple[Round, Rewards]]


def save_policy(policy: Any, path: PathLike) -> None:
    """Save an agent, a policy or an oracle, so that `load_policy` gives one that goes on the same.

    The file is plain data, apart from classes, functions and models of your own, which are pickled
    inside it. It replaces an earlier file in one step, so a kill leaves one of the two whole.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "shop.json")
    ...     save_policy(Agent(["quay", "hill"]), path)
    ...     load_policy(path).actions
    ('quay', 'hill')
    """
    if not _can_be_saved(policy):
        raise InputError(f"policy must be an agent, a policy or an oracle, not {policy!r:.60}")
    target = as_path(path)
    state = _written(policy, target) if isinstance(policy, Agent) else CATALOGUE.write(policy)
    try:
        body = msgspec.json.encode(state)
    except UnicodeError as error:
        raise InputError(f"cannot save the policy: {error}") from None
    whole = _File(FORMAT, VERSION, hashlib.sha256(body).hexdigest(), Raw(body))
    try:
        _replace(target.resolve(), msgspec.json.encode(whole) + b"\n")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def load_policy(path: PathLike, *, trust_pickle: bool = False) -> Any:
    """Return the agent, policy or oracle that `save_policy` wrote.

    An agent comes back as it was saved. Its ``replay()`` then takes in the rest of its log.

    Parameters
    ----------
    trust_pickle
        Allow objects of your own in the file, and a file that is a pickle. Loading those runs code,
        so allow it only for a file that you wrote.

    Raises
    ------
    InputError
        If the file is damaged, comes from a newer release, or needs ``trust_pickle``.
    """
    scope = Scope(flag(trust_pickle, "trust_pickle"))
    with opened(as_path(path)) as file:
        data = file.read().removeprefix(codecs.BOM_UTF8)
    try:
        loaded = _old(data, scope) if _is_pickle(data) else _read(_state(data, path), scope, path)
    except UntrustedError as error:
        raise InputError(
            f"{path} holds {error} as a pickle, and loading that runs code. "
            "If you wrote the file, load it with trust_pickle=True (--trust-pickle)"
        ) from None
    except UnpicklingError as error:
        raise InputError(f"{path}: a pickle in it could not be loaded: {error}") from error
    if not _can_be_saved(loaded):
        raise InputError(f"{path} holds a {type(loaded).__name__}, not a policy or an oracle")
    return loaded


def _can_be_saved(value: object) -> bool:
    pairs = ("decide", "learn"), ("update", "predict")
    return not isinstance(value, type) and any(all(hasattr(value, m) for m in p) for p in pairs)


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _is_pickle(data: bytes) -> bool:
    return data.startswith((b"\x80", b"ccopy_reg\n"))  # The second is protocols 0 and 1.


def _old(data: bytes, scope: Scope) -> Any:
    if not scope.trust_pickle:
        raise UntrustedError("its policy")
    return unpickle(data)


def _state(data: bytes, path: PathLike) -> Raw:
    """Open the envelope."""
    try:
        header = msgspec.json.decode(data, type=_Header)
        whole = msgspec.json.decode(data, type=_File) if header.version == VERSION else None
    except UNREADABLE as error:
        raise InputError(f"{path} is damaged, or was not written by save_policy: {error}") from None
    if header.format != FORMAT or header.version < 1:
        raise InputError(f"{path} is damaged, or was not written by save_policy")
    if whole is None:
        raise InputError(
            f"{path} has version {header.version} of the format, but this release reads "
            f"{VERSION}; upgrade graphopt"
        )
    if hashlib.sha256(whole.state).hexdigest() != whole.sha256:
        raise InputError(f"{path} is damaged or was edited: its checksum does not match")
    return whole.state


def _read(state: Raw, scope: Scope, path: PathLike) -> Any:
    try:
        stored = msgspec.json.decode(state, type=dict[str, Any])
        if stored.get("kind") == "Agent":
            return _agent(msgspec.convert(stored, _Agent), scope)
        return CATALOGUE.reader("policy", "oracle", own=True)(stored, scope)
    except UNREADABLE as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _written(agent: Agent, target: Path) -> _Agent:
    if (log := agent._journal.path) is not None and target.resolve() == log.resolve():
        raise InputError(f"{target} is the agent's log; save to another file")
    state = agent.__getstate__()
    learner: Learner = state["learner"]
    actions = learner.actions
    return _Agent(
        actions=list(actions.names),
        features=learner.features.declared,
        graph=None if actions.known is None else to_edges(actions.known),
        min_probability=actions.floor,
        log=None if state["log"] is None else str(state["log"]),
        policy=CATALOGUE.write(learner.policy),
        columns=CATALOGUE.write(learner.columns),
        rng=CATALOGUE.write(learner.rng),
        retired=sorted(learner.retired),
        included=learner.included.runs,
        recent=list(learner.recent.values()),
    )


def _agent(stored: _Agent, scope: Scope) -> Agent:
    names, features = checked_names(stored.actions, "actions"), Features(stored.features)
    scope.bind("K", len(names))
    columns = optional(array("int64", "d"))(stored.columns, scope)
    if columns is not None and not ((columns >= 0) & (columns < len(features.columns))).all():
        raise InputError("columns lists one that the features lack")
    learnt = policy(stored.policy, scope)
    width = len(features.columns if columns is None else columns)
    if getattr(learnt, "_context_shape", None) not in (None, (width,)):
        raise InputError("the policy does not take the features' columns")
    graph = None if stored.graph is None else from_edges(stored.graph)
    learner = Learner(
        policy=learnt,
        features=features,
        columns=columns,
        actions=Actions(names, graph, stored.min_probability),
        rng=generator(stored.rng, scope),
        retired=set(stored.retired),
        recent=OrderedDict((decided.id, (decided, given)) for decided, given in stored.recent),
        included=Included(stored.included),
    )
    agent = object.__new__(Agent)
    log = None if stored.log is None else as_path(stored.log, "log")
    agent.__setstate__({"learner": learner, "log": log})
    return agent
