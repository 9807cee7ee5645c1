"""JSON files that hold one object: problem files and saved results."""

import json
import math
import re
from collections import Counter
from collections.abc import Hashable
from typing import Any

import msgspec
import numpy as np

from ..core.errors import InputError
from .source import Source, line_error

_LONGEST_INTEGER = 10**4300


def read_object(source: Source, expected: str) -> dict[str, Any]:
    """Parse the file. `expected` says what it should hold, for when it holds something else."""
    text = source.text
    if "\xa0" in text:  # Text copied from a page is indented with no-break spaces.
        text = re.sub(r'("(?:[^"\\]|\\.)*+"?)|\xa0', lambda found: found[1] or " ", text)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        advice = "" if text.lstrip()[:1] == "{" and error.msg != "Extra data" else f"; {expected}"
        message = f"this is not valid JSON at column {error.colno}: {error.msg}{advice}"
        raise line_error(message, error.lineno) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("the JSON has too long a number") from None
    if not isinstance(document, dict):
        raise InputError(expected)
    return document


def stored_label(label: object) -> object:
    """Return what JSON gives back as an equal label."""
    if isinstance(label, tuple):
        return [stored_label(part) for part in label]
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


def restored_labels(stored: list[Any]) -> tuple[Hashable, ...]:
    """Undo `stored_label`, for each of a list."""
    if any(isinstance(label, dict) for label in stored):
        raise InputError("a label is an object, but must be text, a number or a list")
    return tuple(restored_labels(label) if isinstance(label, list) else label for label in stored)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {key!r} comes more than once; keep one")
    return result
