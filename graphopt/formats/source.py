"""A file's contents, unpacked and decoded, and the messages that point into it."""

import gzip
import io
import os
import re
import shlex
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ..core.errors import InputError, warn
from ..core.files import PathLike as PathLike
from ..core.spelling import keyword

MAX_BYTES = 2 * 2**30
# One line repeated shrinks 300 to 1,000 times, and lists of distinct edges or rows far less.
_MAX_SHRINKAGE, _SMALL_BYTES = 200, 2**27
# A dense matrix may shrink more. As text, between those two sizes, it has lines of these lengths.
_DENSE = re.compile(rb"\x93NUMPY|%%MatrixMarket\s+matrix\s+array|(?:.*+\n){0,9}?.{4096,262144}\n")
_NOT_TEXT = 'this is not UTF-8 text, plain or gzipped; save it so (in Excel, as "CSV UTF-8")'


class Source:
    """One file, read whole. ``raw`` has its bytes, unpacked if it was gzipped."""

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike) or "\0" in str(path):
            raise InputError(f"path must be the name of a file, not {path!r:.60}")
        self.path = Path(path)
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        try:
            with self.path.open("rb") as file:
                self.check_bytes(os.fstat(file.fileno()).st_size)
                self.raw = self._drain(file, MAX_BYTES)
            if self.raw.startswith(b"\x1f\x8b"):
                usual = max(_SMALL_BYTES, _MAX_SHRINKAGE * len(self.raw))
                self.raw = self._drain(gzip.GzipFile(fileobj=io.BytesIO(self.raw)), usual)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error(f"the gzip file is damaged or cut short ({error})") from None
        except (OSError, UnicodeError) as error:
            reason = str(getattr(error, "strerror", error))
            raise self.error(f"cannot read the file: {reason.lower()}") from None

    @property
    def text(self) -> str:
        """The text, exactly."""
        try:
            return self.raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self.error(_NOT_TEXT, error.object.count(b"\n", 0, error.start) + 1) from None

    @cached_property
    def data(self) -> bytes:
        """The text to be cut into cells: UTF-8, with plain spaces, and lines ended by LF."""
        data = self.raw
        if not data.isascii():
            data = self.text.replace("\xa0", " ").replace("\ufeff", "").encode()
        if b"\0" in data:
            raise self.error(_NOT_TEXT, data.count(b"\n", 0, data.index(b"\0")) + 1)
        if b"\r" in data:  # Text mode on Windows turns CR LF into CR CR LF.
            data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not data or data.isspace():
            raise self.error("the file is empty")
        return data if data.endswith(b"\n") else data + b"\n"

    def error(self, message: str, line: int | None = None) -> InputError:
        place = f"{self.path}, line {line}" if line else self.path
        return InputError(f"{place}: {message}")

    def warn(self, message: str, line: int | None = None) -> None:
        warn(str(self.error(message, line)))

    @contextmanager
    def blamed(self, line: int | None = None) -> Iterator[None]:
        """Name the file in the errors of checks that know nothing of files."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error), line) from None

    def check_bytes(self, size: int) -> None:
        if size > MAX_BYTES:
            raise self.error(f"the contents are past the limit of {MAX_BYTES:,} bytes, unpacked")

    def _drain(self, file: io.BufferedIOBase, usual: int) -> bytes:
        """Read in pieces, as neither a pipe nor a gzip tells its size."""
        contents = io.BytesIO()
        while contents.write(file.read(2**24)):
            self.check_bytes(contents.tell())
            if contents.tell() > usual and not _DENSE.match(contents.getbuffer()[: 2**22]):
                raise self.error(
                    f"the file unpacks past the limit of {_MAX_SHRINKAGE} times its size, so its "
                    "lines must repeat; drop the repeats, or unpack it first"
                )
        return contents.getvalue()


@contextmanager
def opened(path: PathLike) -> Iterator[Source]:
    """Read a file, and name it if what is made of it exhausts the memory or the stack."""
    try:
        yield Source(path)
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read the file") from None
    except RecursionError:
        raise InputError(f"{path}: the contents are nested too deeply") from None


def option(name: str, value: object) -> str:
    """Spell a keyword argument both for Python and for the command."""
    flag = name.replace("_", "-")
    if value is False:
        flag = "undirected" if name == "directed" else f"no-{flag}"
    elif value is not True:
        flag += " " + shlex.quote(",".join(map(str, value if type(value) is tuple else [value])))
    return f"{keyword(name, value)} (--{flag})"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
