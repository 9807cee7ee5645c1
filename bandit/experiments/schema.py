"""The schema of experiment files. A kind's own keys are the parameters of its factory."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, TypeAlias, TypeVar, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta, Struct

from graphopt import InputError
from graphopt.core.scalars import choice

from ..arguments import MAX_HORIZON

Table: TypeAlias = Mapping[str, Any]
S = TypeVar("S", bound=Struct)


def _whole(low: int, high: int | None = None) -> Meta:
    limits = f", {low} or more" if high is None else f" from {low} to {high:,}"
    return Meta(ge=low, le=high, description=f"a whole number{limits}")


# A description completes "KEY must be ...".
_SECTIONS = Meta(min_length=1, description="one or more sections, each named in double brackets")
_GRID = Meta(description="a table such as { eta = [1, 10] }")
_DISTORT = Meta(description="a table such as { reward_shift = 100 }")
_Flag: TypeAlias = Annotated[bool, Meta(description="true or false")]
_Share: TypeAlias = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
_Size: TypeAlias = Annotated[float, Meta(ge=-1e100, le=1e100, description="a finite number")]


class Document(Struct, kw_only=True):
    """The top level."""

    description: Any = ""
    horizon: Annotated[int, _whole(1, MAX_HORIZON)]
    repeats: Annotated[int, _whole(1, 10_000)] = 10
    tuning_repeats: Annotated[int, _whole(1, 10_000)] = 5
    seed: Annotated[int, _whole(0)] = 0
    scenario: Annotated[list[Any], _SECTIONS]
    policy: Annotated[list[Any], _SECTIONS]


class Section(Struct, kw_only=True):
    """What a ``[[scenario]]`` and a ``[[policy]]`` share."""

    name: Annotated[str, Meta(pattern=r"\S", description="text in quotes")]
    grid: Annotated[dict[Any, Any], _GRID] = {}


class ScenarioSection(Section, kw_only=True):
    environment: Any
    graph: Any = None
    oracle: Any = None
    regret: Any = None
    horizon: Annotated[int, _whole(1, MAX_HORIZON)]
    distort: Annotated[dict[Any, Any], _DISTORT] = {}


class Feedback(Struct, frozen=True):
    """The keys of a scenario that say when its policies get their rewards.

    A decision's feedback is ``lost`` with that probability. Otherwise it waits ``delay`` rounds,
    and then until the end of a round whose number is a multiple of ``batch``.
    """

    delay: Annotated[int, _whole(0, MAX_HORIZON)] = 0
    batch: Annotated[int, _whole(1, MAX_HORIZON)] = 1
    lost: _Share = 0.0


class Distortion(Struct, frozen=True):
    """What a scenario's policies are shown in place of the truth, from a first round to a last."""

    reward_shift: _Size = 0.0
    context_scale: Annotated[
        _Size | tuple[_Size, ...], Meta(description="a number, or a list with one for each feature")
    ] = 1.0
    first_round: Annotated[int, _whole(1, MAX_HORIZON)] = 1
    last_round: Annotated[int, _whole(1, MAX_HORIZON)] = MAX_HORIZON


class PolicySection(Section, kw_only=True):
    """The keys beside those of the policy's kind."""

    oracle: Any = None
    tune: Annotated[dict[Any, Any], _GRID] = {}
    max_repeats: Annotated[int, _whole(1)] = 10_000


class Scope(Struct):
    """The keys that say where a policy runs, unless its kind has a key of the same name."""

    scenarios: Annotated[list[str], Meta(min_length=1, description="a list of names")] = []
    optional: _Flag = False


class GraphSection(Struct):
    """The keys beside those of the graph's kind."""

    redraw: _Flag = False
    probability: _Share = 1.0


def parsed(table: Table, schema: type[S], *, others: Collection[str] | None = None) -> S:
    """Read a schema's keys from a table. If ``others`` are given, it may have only those too."""
    if others is not None:
        check_keys(table, schema, others=others)
    own = {key: table[key] for key in schema.__struct_fields__ if key in table}
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in own.items()}
    try:
        return msgspec.convert(plain, schema)
    except msgspec.ValidationError as error:
        key = re.findall(r"`\$\.(\w+)", str(error))[-1]
    wanted = get_type_hints(schema, include_extras=True)[key].__metadata__[0].description
    raise InputError(f"{key} must be {wanted}, not {own[key]!r:.60}")


def check_keys(
    table: Table,
    factory: Callable[..., Any],
    supplied: Collection[str] = (),
    others: Collection[str] = (),
) -> None:
    """Hold a table's keys against the parameters that are not ``supplied``, and ``others``."""
    every = inspect.signature(factory).parameters.values()
    named = [p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    named = [p for p in named if p.name not in supplied]
    if not any(p.kind is p.VAR_KEYWORD for p in every):
        for key in table:
            choice(key, "key", [*(p.name for p in named), *others])
    for p in named:
        if p.default is p.empty and p.name not in table:
            hint = "; write it above the first [[scenario]]" if p.name == "horizon" else ""
            raise InputError(f"the key {p.name!r} is missing{hint}")


def as_table(value: object, noun: str) -> dict[str, Any]:
    """Copy a table. A bare kind stands for a table with that kind alone."""
    if isinstance(value, str) or callable(value):
        return {"kind": value}
    if not isinstance(value, Mapping):
        raise InputError(f'{noun} must be a table such as {{ kind = "..." }}, not {value!r:.60}')
    return dict(value)
