"""Finding a decision in the log again, with the feedback that it already has."""

import io
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from .reader import parts
from .records import Feedback, Round, opened

_BLOCK = 2**14  # Bytes that are searched at a time.


def decision_in_place(path: Path, identifier: str) -> Round | None:
    """Return a decision at once, from the offset at which its id says that it was written."""
    return _located([path], identifier, search=False)[2] if path.is_file() else None


def history(pieces: Sequence[Path], identifier: str) -> Iterator[Round | Feedback]:
    """Yield a decision, if the pieces have it, and then search on for its feedback."""
    first, offset, decided = _located(pieces, identifier, search=True)
    if decided is not None:
        yield decided
    for path in pieces[first:]:
        for _, record in _records_with_id(path, identifier, offset, math.inf):
            if isinstance(record, Feedback):
                yield record
        offset = 0


def _located(
    pieces: Sequence[Path], identifier: str, search: bool
) -> tuple[int, int, Round | None]:
    """Return a decision after its piece and offset. One that has moved needs a ``search``."""
    hint = identifier.rpartition("-")[2]
    spans: list[tuple[int, float]] = []
    if hint.isascii() and hint.isdigit() and len(hint) < 14:
        spans.append((int(hint), int(hint) + 1))
    if search:
        spans.append((0, math.inf))
    for span in spans:
        for i in reversed(range(len(pieces))):
            for offset, record in _records_with_id(pieces[i], identifier, *span):
                if isinstance(record, Round):
                    return i, offset, record
    return 0, 0, None


def _records_with_id(
    path: Path, identifier: str, offset: int, stop: float
) -> Iterator[tuple[int, Round | Feedback]]:
    """Yield the records with an id, each after the offset of its block of lines."""
    sought = identifier.encode(errors="replace")
    with opened(path) as file:
        file.seek(offset)
        while offset < stop and (block := file.read(_BLOCK) + file.readline()):
            if sought in block:
                lines = [line for line in io.BytesIO(block) if sought in line]
                for _, record in (part for line in lines for part in parts(line)):
                    if isinstance(record, Round | Feedback) and record.id == identifier:
                        yield offset, record
            offset += len(block)
