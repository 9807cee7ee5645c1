"""A folder's manifest: the experiment that it reports, and the keys of its runs."""

from typing import Annotated, Any, TypeAlias

from msgspec import Meta, Struct

FORMAT_VERSION = 3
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

    Attributes
    ----------
    environment, problem
        The environment's kind, and a text that is equal for scenarios with the same environment,
        horizon and kind of regret.
    checkpoints
        The rounds at which runs are recorded. The last is the horizon.
    policies, refusals
        The positions of the policies that run in it and, by name, why optional ones do not.
    graph_bounds
        For a fixed graph, the lower and upper bound of each quantity.
    checks
        Where the user's code takes part, a digest of each setting's first run, by its key.
    """

    key: _Key
    environment: str
    problem: str
    regret: Annotated[str, Meta(pattern=r"\A(per-round|best-fixed)\Z")]
    checkpoints: Annotated[list[_Count], _SOME]
    policies: list[Annotated[int, Meta(ge=0)]]
    refusals: dict[str, str]
    graph_bounds: dict[str, tuple[float, float]] = {}
    checks: dict[_Key, _Key] = {}


class PolicyEntry(Entry, frozen=True):
    """A policy, with a description and a key for each of its settings."""

    repeats: _Count
    settings: Annotated[list[str], _SOME]
    keys: list[_Key]


class Header(Struct, frozen=True):
    """What every format has."""

    format_version: _Count


class Manifest(Header, frozen=True):
    """The experiment as plain data, its files' SHA-256, and the versions that computed its runs."""

    versions: dict[str, str]
    experiment: dict[str, Any]
    files: dict[str, str]
    tuning_repeats: _Count
    scenarios: Annotated[list[ScenarioEntry], _SOME]
    policies: Annotated[list[PolicyEntry], _SOME]

    def __post_init__(self) -> None:
        if any(max(s.policies, default=0) >= len(self.policies) for s in self.scenarios):
            raise ValueError("a scenario names a policy that is not there")
        if any(len(policy.keys) != len(policy.settings) for policy in self.policies):
            raise ValueError("a policy needs one key for each setting")
