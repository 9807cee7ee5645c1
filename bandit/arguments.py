"""The limits on sizes, and a way to say where a refusal arose."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphopt import InputError

MAX_ACTIONS = 50_000
MAX_HORIZON = 10**9
MAX_MODEL_SIZE = 50_000_000  # Numbers in one array of a model: 400 MB.


def check_model_size(numbers: int, subject: str) -> None:
    """Refuse a model that is past the limit, before any memory goes to it."""
    if numbers > MAX_MODEL_SIZE:
        raise InputError(f"{subject} comes to {numbers:,}, and the limit is {MAX_MODEL_SIZE:,}")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where an ``InputError`` arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
