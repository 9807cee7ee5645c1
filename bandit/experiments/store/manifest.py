"""A folder's manifest: the experiment that it reports, and the keys of its runs.

Every later release must read formats 1 and 2.
"""

import contextlib
import platform
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from graphopt import InputError

from ..grids import columns, describe, variants

FORMAT_VERSION = 2
DAMAGE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_PACKAGES = ("graphopt", "numpy", "scipy", "numba", "highspy", "scikit-learn")
_SOME = Meta(min_length=1)
_Count: TypeAlias = Annotated[int, Meta(ge=1)]
_Key: TypeAlias = Annotated[str, Meta(pattern=r"\A[0-9a-f-]{1,64}\Z")]  # Part of a file's name.


class Entry(Struct, frozen=True):
    """A variant's name, its section's name, and its point of that section's grid."""

    name: str
    section: str
    grid: dict[str, bool | int | float | str]


class ScenarioEntry(Entry, frozen=True):
    """A scenario.

    ``policies`` are the positions of those that run in it, and ``refusals`` says by name why
    optional ones do not. Runs are recorded at the ``checkpoints``; the last is the horizon.
    """

    key: _Key
    regret: str
    checkpoints: Annotated[list[_Count], _SOME]
    policies: list[Annotated[int, Meta(ge=0)]]
    refusals: dict[str, str]


class PolicyEntry(Entry, frozen=True):
    """A policy, with a description and a key for each of its settings."""

    repeats: _Count
    settings: Annotated[list[str], _SOME]
    keys: list[_Key]


class _Header(Struct, frozen=True):
    format_version: int


class _Common(_Header, frozen=True):
    versions: dict[str, str]
    experiment: dict[str, Any]
    files: dict[str, str]
    tuning_repeats: _Count


class Manifest(_Common, frozen=True):
    """The experiment as plain data, its files' SHA-256, and the versions that began the folder."""

    scenarios: Annotated[list[ScenarioEntry], _SOME]
    policies: Annotated[list[PolicyEntry], _SOME]

    def __post_init__(self) -> None:
        if any(max(s.policies, default=0) >= len(self.policies) for s in self.scenarios):
            raise ValueError("a scenario names a policy that is not there")
        if any(len(policy.keys) != len(policy.settings) for policy in self.policies):
            raise ValueError("a policy needs one key for each setting")


class _Policy1(Struct):
    name: str
    repeats: _Count
    settings: Annotated[list[str], _SOME]


class _Manifest1(_Common, frozen=True):
    scenarios: Annotated[list[str], _SOME]
    policies: Annotated[list[_Policy1], _SOME]
    checkpoints: Annotated[list[_Count], _SOME]


def read_manifest(file: Path) -> Manifest:
    """Read a manifest of any format."""
    try:
        content = file.read_bytes()
        version = msgspec.json.decode(content, type=_Header).format_version
        if version > FORMAT_VERSION:
            raise InputError(f"{file} has format {version}, which needs a newer graphopt")
        if version == FORMAT_VERSION:
            return msgspec.json.decode(content, type=Manifest)
        return _from_format_1(msgspec.json.decode(content, type=_Manifest1))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except DAMAGE as error:
        raise InputError(f"{file} is not a graphbandit manifest: {error}") from None


def versions() -> dict[str, str]:
    """Return the versions of what can change a run's numbers."""
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _from_format_1(old: _Manifest1) -> Manifest:
    """Format 1 names a run's file by positions, so those serve as the keys."""
    everyone = list(range(len(old.policies)))
    heads = _heads(old, "scenario", old.scenarios)
    scenarios = [
        ScenarioEntry(*head, str(i), "per-round", old.checkpoints, everyone, {})
        for i, head in enumerate(heads)
    ]
    heads = _heads(old, "policy", [policy.name for policy in old.policies])
    policies = [
        PolicyEntry(*head, p.repeats, p.settings, [f"{i}-{j}" for j in range(len(p.settings))])
        for i, (head, p) in enumerate(zip(heads, old.policies, strict=True))
    ]
    shared = old.versions, old.experiment, old.files, old.tuning_repeats
    return Manifest(1, *shared, scenarios, policies)


def _heads(old: _Manifest1, key: str, names: list[str]) -> list[tuple[str, str, dict[str, Any]]]:
    """Recover each variant's section and grid, which format 1 holds only in the experiment."""
    with contextlib.suppress(InputError, TypeError, KeyError):
        found = variants(old.experiment[key], key)
        if len(found) == len(names):
            return [
                (name, name.rpartition(f" ({describe(v.point)})")[0] or name, columns(v.point))
                for name, v in zip(names, found, strict=True)
            ]
    return [(name, name, {}) for name in names]
