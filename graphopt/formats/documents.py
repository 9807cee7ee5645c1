"""JSON files that hold one object: problem files and saved results."""

import json
import re
from collections import Counter
from typing import Any, TypeVar

import msgspec

from ..core.errors import InputError
from .source import Source

T = TypeVar("T")


def read_object(source: Source, expected: str) -> dict[str, Any]:
    """Parse the file. `expected` says what it should hold, for when it holds something else."""
    text = source.text
    if "\xa0" in text:  # Text copied from a page is indented with no-break spaces.
        text = re.sub(r'("(?:[^"\\]|\\.)*+"?)|\xa0', lambda found: found[1] or " ", text)
    try:
        with source.blamed():
            document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        advice = "" if text.lstrip()[:1] == "{" and error.msg != "Extra data" else f"; {expected}"
        message = f"this is not valid JSON at column {error.colno}: {error.msg}{advice}"
        raise source.error(message, error.lineno) from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise source.error("the JSON is nested too deeply, or has too long a number") from None
    if not isinstance(document, dict):
        raise source.error(expected)
    return document


def convert(source: Source, document: dict[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(document, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise source.error(str(error).replace("`$.", "`")) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {key!r} comes more than once; keep one")
    return result
