"""Saved results: one JSON object, with a result's fields as its keys.

JSON has no infinity, so ``null`` stands for it. A label that is a tuple is written as a list.
"""

from __future__ import annotations

import json
import math
import os
from collections.abc import Hashable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from ..errors import InputError
from ..results import Attempt, DecResult, DominationResult, NodeSetResult, Result, Status
from .documents import convert, read_object
from .source import PathLike, Source, opened

FORMAT_VERSION = 1

_LONGEST_INTEGER = 10**4300


def save_result(result: Result, path: PathLike) -> None:
    """Write a result with its certificate, exactly as a command prints it with ``--json``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from graphopt import families, fractional_domination, verify
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "star.json")
    ...     save_result(fractional_domination(families.star(4)), path)
    ...     verify(load_result(path), families.star(4)).valid
    True
    """
    text = to_json(as_document(result))
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file, not {path!r:.60}")
    try:
        Path(path).write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot write the result: {error.strerror}") from None


def load_result(path: PathLike) -> DecResult | DominationResult | NodeSetResult:
    """Read what `save_result` or a command's ``--json`` wrote. `verify` checks its claims."""
    with opened(path) as source:
        return _read(source)


def _read(source: Source) -> DecResult | DominationResult | NodeSetResult:
    document = read_object(source, "a saved result is one JSON object; give each a file of its own")
    if "format_version" not in document or "quantity" not in document:
        raise source.error(
            "this is not a saved result, as it lacks quantity or format_version; "
            "save the output of dec, independence or domination with --json"
        )
    if document["format_version"] != FORMAT_VERSION:
        raise source.error(
            f"format_version is {document['format_version']!r:.20}, and this release reads "
            f"{FORMAT_VERSION}; upgrade graphopt"
        )
    kinds: dict[str, Any] = {DecResult.quantity: _Dec, DominationResult.quantity: _Domination}
    kind = kinds.get(str(document["quantity"]), _NodeSet)
    stored: _Dec | _Domination | _NodeSet = convert(source, document, kind)
    try:
        result: DecResult | DominationResult | NodeSetResult = stored.restore()
    except ValueError as error:
        raise source.error(f"the result is malformed: {error}") from None
    return result


def as_document(result: Result) -> dict[str, Any]:
    """Return the object that stands for a result."""
    if not isinstance(result, DecResult | DominationResult | NodeSetResult):
        raise InputError(f"result must come from a solver, not {result!r:.60}")
    document = {field.name: getattr(result, field.name) for field in fields(result)}
    name = "nodes" if isinstance(result, NodeSetResult) else "labels"
    try:
        document[name] = _stored(tuple(document[name]))
    except RecursionError:
        raise InputError("a label is nested too deeply to be saved; flatten it") from None
    return {"quantity": result.quantity, **document, "format_version": FORMAT_VERSION}


def to_json(document: object) -> str:
    """Write on one line, with every digit that reading back needs."""
    return msgspec.json.encode(document, enc_hook=lambda array: array.tolist()).decode()


def _stored(label: object) -> object:
    """Return what JSON gives back as an equal label."""
    if isinstance(label, tuple):
        return [_stored(part) for part in label]
    if isinstance(label, str):
        try:
            return label.encode().decode()
        except UnicodeEncodeError:  # A lone surrogate, as in a file's name, needs an escape.
            if json.loads(escaped := json.dumps(label)) == label:
                return msgspec.Raw(escaped)
    elif isinstance(label, bool | np.bool_):
        return bool(label)
    elif isinstance(label, int | np.integer):
        if abs(int(label)) < _LONGEST_INTEGER:
            return int(label)
        raise InputError("a label has more digits than Python reads from JSON; make it text")
    elif isinstance(label, float | np.floating) and math.isfinite(label) and float(label) == label:
        return float(label)
    raise InputError(
        f"the label {label!r:.60} would not read back from JSON; "
        "name the nodes with text, finite numbers or tuples of them"
    )


def _labels(stored: list[Any]) -> tuple[Hashable, ...]:
    if any(isinstance(label, dict) for label in stored):
        raise ValueError("a label is an object, but must be text, a number or a list")
    return tuple(_labels(label) if isinstance(label, list) else label for label in stored)


def _or_infinity(value: float | None) -> float:
    return math.inf if value is None else value


class _Attempt(msgspec.Struct):
    solver: str
    status: str
    gap: float | None
    iterations: int
    seconds: float

    def restore(self) -> Attempt:
        gap = _or_infinity(self.gap)
        return Attempt(self.solver, self.status, gap, self.iterations, self.seconds)


class _Continuous(msgspec.Struct):
    value: float | None
    lower_bound: float
    upper_bound: float | None
    status: Status
    labels: list[Any]

    @property
    def head(self) -> tuple[float, float, float, Status]:
        value, upper = _or_infinity(self.value), _or_infinity(self.upper_bound)
        return value, self.lower_bound, upper, self.status


class _Dec(_Continuous):
    probabilities: list[float]
    dual: list[list[float]]
    solver: str
    attempts: list[_Attempt]

    def restore(self) -> DecResult:
        points = np.array(self.probabilities), np.array(self.dual)
        attempts = tuple(attempt.restore() for attempt in self.attempts)
        return DecResult(*self.head, *points, _labels(self.labels), self.solver, attempts)


class _Domination(_Continuous):
    weights: list[float]
    dual: list[float]

    def restore(self) -> DominationResult:
        points = np.array(self.weights), np.array(self.dual)
        return DominationResult(*self.head, *points, _labels(self.labels))


class _NodeSet(msgspec.Struct):
    value: int
    lower_bound: int
    upper_bound: int
    status: Status
    quantity: str
    nodes: list[Any]
    indices: list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]]

    def restore(self) -> NodeSetResult:
        head = self.value, self.lower_bound, self.upper_bound, self.status, self.quantity
        return NodeSetResult(*head, _labels(self.nodes), np.array(self.indices, dtype=np.int32))
