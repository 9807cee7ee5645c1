"""Finding a decision in the log again, with the feedback that it already has."""

import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .reader import parts
from .records import Feedback, Record, Round, opened

_SLOTS = 2**23  # One bit for each `_STRIDE` bytes of a gigabyte of log. Then they are shared.
_STRIDE = 128  # No decision is shorter.
_BLOCK = 2**14  # Bytes that are searched at a time.


class Lookup:
    """An id ends in the offset at which its decision was written, so that is found at once.

    Its feedback may be anywhere after it. Most late feedback is the first, so a table of bits says
    which decisions may have some, and only for those is the rest of the file searched.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._head: bytes | None = None  # The file's first bytes, which change when it is rotated.
        self._answered = bytearray()
        self._start = self._stop = 0  # The table has the feedback between these offsets.

    def find(self, identifier: str, search: bool) -> tuple[Round | None, list[Feedback]]:
        """Return what the file has of an id. A decision that has moved needs a ``search``."""
        hint = _hint(identifier)
        if hint is None or not self._path.is_file():
            return None, []
        sought = identifier.encode()
        spans = [(hint, math.inf), (0, hint)] if search else [(hint, hint + 1)]
        with opened(self._path) as file:
            lines = (each for span in spans for each in _mentions(file, sought, *span))
            found = ((at, r) for at, r in lines if type(r) is Round and r.id == identifier)
            at, decided = next(found, (0, None))
            self._cover(file, at)
            byte, bit = _slot(hint)
            if not self._answered[byte] & bit:
                return decided, []
            later = (record for _, record in _mentions(file, sought, at, math.inf))
            return decided, [r for r in later if type(r) is Feedback and r.id == identifier]

    def _cover(self, file: BinaryIO, start: int) -> None:
        """Make the table right from this offset to the end, reading only what it lacks."""
        file.seek(0)
        if (head := file.read(_STRIDE)) != self._head:
            self._head, self._answered, self._stop = head, bytearray(_SLOTS // 8), -1
        if start > self._stop:
            self._start = self._stop = start
        for span in ((start, self._start), (self._stop, math.inf)):
            for _, record in _mentions(file, b'"feedback"', *span):
                if type(record) is Feedback:
                    byte, bit = _slot(_hint(record.id) or 0)
                    self._answered[byte] |= bit
        self._start, self._stop = min(start, self._start), file.tell()


def _mentions(
    file: BinaryIO, sought: bytes, at: int, stop: float
) -> Iterator[tuple[int, Record | None]]:
    """Yield the records on the lines that hold some bytes, each after its line's offset."""
    file.seek(at)
    while at < stop and (block := file.read(_BLOCK) + file.readline()):
        if sought not in block and block.endswith(b"\n"):
            at += len(block)
            continue
        for line in io.BytesIO(block):
            if sought in line:
                yield from ((at, record) for _, record in parts(line))
            if not line.endswith(b"\n"):  # It may still be in writing, so it is read again later.
                file.seek(at)
                return
            at += len(line)


def _hint(identifier: str) -> int | None:
    hint = identifier.rpartition("-")[2]
    return int(hint) if identifier.isascii() and hint.isdigit() and len(hint) < 14 else None


def _slot(hint: int) -> tuple[int, int]:
    byte, bit = divmod(hint // _STRIDE % _SLOTS, 8)
    return byte, 1 << bit
