"""A file's contents, unpacked and decoded, and the messages that point into it."""

import gzip
import inspect
import io
import os
import unicodedata
import warnings
import zlib
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from ..errors import InputError, InputWarning

PathLike: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2 * 2**30
_TRUSTED_BYTES = 2**28  # A stream that unpacks to more is measured before it is kept.
_SAVE_AS = 'save it as UTF-8 text (in Excel, as "CSV UTF-8")'


class Source:
    """One file, read whole. ``raw`` has its bytes, unpacked if it was gzipped."""

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be the name of a file, not {path!r:.60}")
        self.path = Path(path)
        self.raw = self._read()
        if self.raw.startswith(b"\x1f\x8b"):
            self.raw = self._unpack()

    @property
    def suffix(self) -> str:
        """The name's ending in lower case, past any ``.gz``."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def data(self) -> bytes:
        """The text as UTF-8, every line ended by a line feed."""
        try:
            text = self.raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.error(f"this is not UTF-8 text; {_SAVE_AS}", line) from None
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise self.error(f"this is not UTF-8 text, as it has a zero byte; {_SAVE_AS}", line)
        if "\r" in text:  # Text mode on Windows turns CR LF into CR CR LF.
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        # Names that look the same must be the same node.
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\ufeff", "")
        if not text or text.isspace():
            raise self.error("the file is empty")
        data = (text if text.endswith("\n") else text + "\n").encode()
        return self.raw if data == self.raw else data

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


def option(name: str, value: str | bool) -> str:
    """Spell a keyword argument both for Python and for the command."""
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{flag})"
    return f'{name}="{value}" (--{flag} {value})'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
