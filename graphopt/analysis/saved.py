"""Saved results: one JSON object, with a result's fields as its keys.

JSON has no infinity, so ``null`` stands for it. A label that is a tuple is written as a list.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import msgspec
import numpy as np

import graphopt

from ..core.arrays import Indices, Vector
from ..core.errors import InputError
from ..core.files import checked_path, write_file
from ..core.results import Attempt, IndependenceProof, Result
from ..core.scalars import choice
from ..formats.documents import read_object, restored_labels, stored_label
from ..formats.source import PathLike, Source, opened
from .catalogue import QUANTITIES, quantity_of

FORMAT_VERSION = 1

_Position = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


def save_result(result: Result | graphopt.ExplorationSet, path: PathLike) -> None:
    """Write a result with its certificate, as a command prints it with ``--json``.

    The file is written whole or not at all, and replaces only another saved result.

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
    content = (to_json(as_document(result)) + "\n").encode()
    write_file(checked_path(path), content, kind="a saved result", is_kind=_is_saved_result)


def _is_saved_result(path: Path) -> bool:
    try:
        load_result(path)
    except InputError:
        return False
    return True


def load_result(path: PathLike) -> Any:
    """Read the `Result` that `save_result` or a command's ``--json`` wrote. `verify` checks it."""
    with opened(path) as source:
        return _read(source)


def _read(source: Source) -> Any:
    document = read_object(source, "a saved result is one JSON object; give each a file of its own")
    if "format_version" not in document or "quantity" not in document:
        raise InputError(
            "this is not a saved result, as it lacks quantity or format_version; "
            "save the output of dec, explore, independence, theta or domination with --json"
        )
    if document["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"format_version is {document['format_version']!r:.20}, and this release reads "
            f"{FORMAT_VERSION}; upgrade graphopt"
        )
    try:
        name = choice(document["quantity"], "quantity", QUANTITIES)
        return _restore(getattr(graphopt, QUANTITIES[name].result), document)
    except ValueError as error:
        raise InputError(f"the result is malformed: {error}".replace("`$.", "`")) from None


def as_document(result: Any) -> dict[str, Any]:
    """Return the object that stands for a result."""
    quantity = quantity_of(result)
    names = [field.name for field in fields(getattr(graphopt, QUANTITIES[quantity].result))]
    document = {name: part for name in names if (part := getattr(result, name)) is not None}
    try:
        for name in document.keys() & {"nodes", "uncovered", "labels"}:
            document[name] = stored_label(tuple(document[name]))
        if (proof := document.get("proof")) is not None:
            document["proof"] = vars(proof) | {"labels": stored_label(proof.labels)}
    except RecursionError:
        raise InputError("a label is nested too deeply to be saved; flatten it") from None
    return {"quantity": quantity, **document, "format_version": FORMAT_VERSION}


def to_json(document: object) -> str:
    """Write on one line, with every digit that reading back needs."""
    return msgspec.json.encode(document, enc_hook=lambda array: array.tolist()).decode()


# For each type of field: what the file holds, and what turns that into the field.
_FORMS: dict[object, tuple[Any, Callable[[Any], object]]] = {
    float: (int | float | None, lambda value: math.inf if value is None else value),
    Vector: (list[float | list[float]], np.array),  # A matrix is of this type too.
    Indices: (list[_Position], partial(np.array, dtype=np.int32)),
    dict[str, Vector] | None: (
        dict[str, list[float]] | None,
        lambda each: each and {name: np.array(values) for name, values in each.items()},
    ),
    tuple[Hashable, ...]: (list[Any], restored_labels),
    tuple[tuple[Any, ...], ...]: (list[list[Any]], lambda each: tuple(map(tuple, each))),
    IndependenceProof | None: (
        dict[str, Any] | None,
        lambda stored: None if stored is None else _restore(IndependenceProof, stored),
    ),
    tuple[Attempt, ...]: (list[Any], lambda each: tuple(_restore(Attempt, one) for one in each)),
}


def _restore(kind: type[Any], document: object) -> Any:
    """Build a dataclass from the object that has its fields as keys."""
    types, schema, makers = get_type_hints(kind), list[Any](), {}
    for field in fields(kind):
        held, makers[field.name] = _FORMS.get(types[field.name], (types[field.name], lambda x: x))
        schema.append((field.name, held, None) if field.default is None else (field.name, held))
    stored = msgspec.convert(document, msgspec.defstruct(kind.__name__, schema))
    return kind(**{name: make(getattr(stored, name)) for name, make in makers.items()})
