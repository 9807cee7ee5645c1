"""`save_policy` and `load_policy`: one JSON object, with a version and a checksum."""

import codecs
import hashlib
import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from graphopt import InputError
from graphopt.core.files import PathLike, checked_path, write_file
from graphopt.core.scalars import flag

from ..log.records import UNREADABLE, opened
from ..policies.decisions import Decision
from ..serving.agent import Agent, Choice
from .agents import SavedAgent, read_agent, write_agent
from .schema import CATALOGUE
from .values import Scope, UnpicklingError, UntrustedError, unpickle

FORMAT, VERSION = "graphbandit-policy", 2
_OPENING = re.compile(rb'(\xef\xbb\xbf)?\{\s*"format":\s*"%b"' % FORMAT.encode())
_PICKLE_OPENINGS = b"\x80", b"ccopy_reg\n", b"(ccopy_reg\n"  # The last two in protocols 0 and 1.


class _Header(Struct):
    format: str
    version: int


class _File(_Header):
    sha256: str  # Of the bytes of `state`, as they stand in the file.
    state: Raw


def save_policy(policy: Any, path: PathLike) -> None:
    """Save an agent, a policy or an oracle, so that `load_policy` gives one that goes on the same.

    Later releases will open the file. It is JSON, apart from classes, functions and models of your
    own, which are pickled inside it. Only its owner can read it. It replaces an earlier save in one
    step, so a kill leaves one of the two whole, and it replaces no other kind of file.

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
    target = checked_path(path)
    state = write_agent(policy, target) if isinstance(policy, Agent) else CATALOGUE.write(policy)
    try:
        body = msgspec.json.encode(state)
    except UnicodeError as error:
        raise InputError(f"cannot save the policy: {error}") from None
    whole = _File(FORMAT, VERSION, hashlib.sha256(body).hexdigest(), Raw(body))
    content = msgspec.json.encode(whole) + b"\n"
    write_file(target, content, kind="a saved policy", is_kind=_is_save, private=True)


def load_policy(path: PathLike, *, trust_pickle: bool = False) -> Any:
    """Return the agent, policy or oracle that `save_policy` wrote.

    An agent comes back as it was saved. Its ``replay()`` then takes in the rest of its log.

    Parameters
    ----------
    trust_pickle
        Allow objects of your own in the file, and a file that is a pickle, from this release or an
        earlier one. That may also hold pending decisions. Loading a pickle runs code, so allow it
        only for a file that you wrote.

    Raises
    ------
    InputError
        If the file is damaged, comes from a newer release, or needs ``trust_pickle``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     agent = Agent(["quay", "hill"], log=pathlib.Path(folder, "decisions.jsonl"))
    ...     save_policy(agent, path := pathlib.Path(folder, "shop.json"))
    ...     agent.learn(agent.decide(), 1.0)
    ...     load_policy(path).replay()
    Replayed(decisions=1, rewards=1, skipped=0)
    """
    scope = Scope(flag(trust_pickle, "trust_pickle"))
    with opened(path := checked_path(path)) as file:
        data = file.read().removeprefix(codecs.BOM_UTF8)
    try:
        if data.startswith(_PICKLE_OPENINGS):
            return _unpickled(data, scope, path)
        return _read(_envelope(data, path), scope, path)
    except UntrustedError as error:
        raise InputError(
            f"{path} holds {error} as a pickle, and loading that runs code. "
            "If you wrote the file, load it with trust_pickle=True (--trust-pickle)"
        ) from None
    except UnpicklingError as error:
        raise InputError(f"{path}: a pickle in it could not be loaded: {error}") from error


def _can_be_saved(value: object) -> bool:
    pairs = ("decide", "learn"), ("update", "predict")
    return not isinstance(value, type) and any(all(hasattr(value, m) for m in p) for p in pairs)


def _is_save(path: Path) -> bool:
    with path.open("rb") as file:
        return _OPENING.match(file.read(100)) is not None


def _unpickled(data: bytes, scope: Scope, path: Path) -> Any:
    from ..migrations.pickles import loads

    scope.loads = lambda content: loads(content, path.parent)
    loaded = unpickle(data, "its policy", scope)
    if not _holds_policy(loaded):
        raise InputError(f"{path} holds a {type(loaded).__name__}, not a policy or an oracle")
    return loaded


def _holds_policy(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_holds_policy, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Decision | Choice) or _can_be_saved(value)


def _envelope(data: bytes, path: Path) -> _File:
    try:
        header = msgspec.json.decode(data, type=_Header)
        whole = msgspec.json.decode(data, type=_File) if header.version <= VERSION else None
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
    return whole


def _read(whole: _File, scope: Scope, path: Path) -> Any:
    try:
        stored = msgspec.json.decode(whole.state, type=dict[str, Any])
        if whole.version < VERSION:
            from ..migrations.saves import from_version_1

            stored = from_version_1(stored, scope, path)
        if stored.get("kind") == "Agent":
            return read_agent(msgspec.convert(stored, SavedAgent), scope, path)
        return CATALOGUE.reader("policy", "oracle", own=True)(stored, scope)
    except UNREADABLE as error:
        raise InputError(f"{path} is damaged: {error}") from None
