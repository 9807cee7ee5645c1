"""A file's contents, unpacked and decoded, and the messages that point into it."""

import gzip
import inspect
import io
import os
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from ..core.errors import InputError, InputWarning

PathLike: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2 * 2**30
_TRUSTED_BYTES = 2**28  # A stream that unpacks to more is measured before it is kept.
# Lists of distinct edges or rows shrink about 3 to 50 times, and one line repeated 300 to 1,000.
_MAX_SHRINKAGE, _SMALL_BYTES = 200, 2**25
_MAX_CELL_BYTES = 32  # Text is taken for a square if each line could hold a cell for each line.
_DENSE = re.compile(rb"\x93NUMPY|%%MatrixMarket\s+matrix\s+array")
_SAVE_AS = 'save it as UTF-8 text (in Excel, as "CSV UTF-8"), packed by gzip or not at all'


class Source:
    """One file, read whole. ``raw`` has its bytes, unpacked if it was gzipped."""

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be the name of a file, not {path!r:.60}")
        self.path = Path(path)
        self.raw = self._read()
        if self.raw.startswith(b"\x1f\x8b"):
            stored, self.raw = len(self.raw), self._unpack()
            self._check_shrinkage(stored)

    @property
    def suffix(self) -> str:
        """The name's ending in lower case, past any ``.gz``."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def text(self) -> str:
        """The text, exactly."""
        try:
            return self.raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.error(f"this is not UTF-8 text; {_SAVE_AS}", line) from None

    @cached_property
    def data(self) -> bytes:
        """The text to be cut into cells: UTF-8, with plain spaces, and lines ended by LF."""
        data = self.raw
        if not data.isascii():
            data = self.text.replace("\xa0", " ").replace("\ufeff", "").encode()
        if b"\0" in data:
            line = data.count(b"\n", 0, data.index(b"\0")) + 1
            raise self.error(f"this is not UTF-8 text, as it has a zero byte; {_SAVE_AS}", line)
        if b"\r" in data:  # Text mode on Windows turns CR LF into CR CR LF.
            data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not data or data.isspace():
            raise self.error("the file is empty")
        return data if data.endswith(b"\n") else data + b"\n"

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(self._located(message, line))

    def warn(self, message: str, line: int | None = None) -> None:
        frame, level = inspect.currentframe(), 1
        while frame and frame.f_globals.get("__package__") == __package__:  # Blame the caller.
            frame, level = frame.f_back, level + 1
        warnings.warn(self._located(message, line), InputWarning, stacklevel=level)

    def check_bytes(self, size: int) -> None:
        if size > MAX_BYTES:
            raise self.error(f"the contents are past the limit of {MAX_BYTES:,} bytes, unpacked")

    def _check_shrinkage(self, stored: int) -> None:
        """Refuse a small gzip of a huge list. Only a dense matrix has cause to shrink so much."""
        size = len(self.raw)
        if size > max(_SMALL_BYTES, _MAX_SHRINKAGE * stored) and not _DENSE.match(self.raw):
            cells = self.raw.count(b"\n") ** 2
            if not cells <= size <= _MAX_CELL_BYTES * cells:
                raise self.error(
                    f"the file unpacks to {size:,} bytes, past the limit of {_MAX_SHRINKAGE} times "
                    "its size, so its lines must repeat; drop the repeats, or unpack it first"
                )

    def _located(self, message: str, line: int | None) -> str:
        return f"{self.path}: {message}" if line is None else f"{self.path}, line {line}: {message}"

    def _read(self) -> bytes:
        pieces: list[bytes] = []
        try:
            with self.path.open("rb") as file:
                self.check_bytes(os.fstat(file.fileno()).st_size)
                while piece := file.read(2**24):  # A pipe does not tell its size.
                    pieces.append(piece)
                    self.check_bytes(sum(map(len, pieces)))
        except InputError:
            raise
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise self.error(f"cannot read the file: {reason.lower()}") from None
        return b"".join(pieces)

    def _unpack(self) -> bytes:
        try:
            with gzip.GzipFile(fileobj=io.BytesIO(self.raw)) as stream:
                if len(contents := stream.read(_TRUSTED_BYTES)) < _TRUSTED_BYTES:
                    self.check_bytes(len(contents))
                    return contents
                del contents
                while stream.read(2**20):
                    self.check_bytes(stream.tell())
                stream.seek(0)
                return stream.read()
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(f"the gzip file is damaged or cut short ({error})") from None


@contextmanager
def opened(path: PathLike) -> Iterator[Source]:
    """Read a file, and name it if what is made of it exhausts the memory or the stack."""
    try:
        yield Source(path)
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read the file") from None
    except RecursionError:
        raise InputError(f"{path}: the contents are nested too deeply") from None


def option(name: str, value: str | bool) -> str:
    """Spell a keyword argument both for Python and for the command."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    return f'{name}="{value}" (--{flag} {value})'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
