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
from itertools import islice
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.files import PathLike as PathLike, checked_path
from ..core.spelling import keyword

MAX_BYTES = 2 * 2**30
# One line repeated shrinks 300 to 1,000 times, and lists of distinct edges or rows far less.
_MAX_SHRINKAGE, _SMALL_BYTES = 200, 2**27
# A dense matrix may shrink more. As text, between those two sizes, it has lines of these lengths.
_DENSE = re.compile(rb"\x93NUMPY|%%MatrixMarket\s+matrix\s+array|(?:.*+\n){0,9}?.{4096,262144}\n")
_NOT_TEXT = 'this is not UTF-8 text, plain or gzipped; save it so (in Excel, as "CSV UTF-8")'


class Source:
    """One file, read whole. ``raw`` has its bytes, unpacked if it was gzipped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        try:
            with path.open("rb") as file:
                check_bytes(os.fstat(file.fileno()).st_size)
                self.raw = _read(file, MAX_BYTES)
            if self.raw.startswith(b"\x1f\x8b"):
                usual = max(_SMALL_BYTES, _MAX_SHRINKAGE * len(self.raw))
                self.raw = _read(gzip.GzipFile(fileobj=io.BytesIO(self.raw)), usual)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"the gzip file is damaged or cut short ({error})") from None
        except (OSError, UnicodeError) as error:
            reason = str(getattr(error, "strerror", error))
            raise InputError(f"cannot read the file: {reason.lower()}") from None

    @property
    def text(self) -> str:
        """The text, exactly."""
        try:
            return self.raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise line_error(_NOT_TEXT, line_at(error.object, error.start)) from None

    @cached_property
    def data(self) -> bytes:
        """The text to be cut into cells: UTF-8, with plain spaces, and lines ended by LF."""
        data = self.raw
        if not data.isascii():
            data = self.text.replace("\xa0", " ").replace("\ufeff", "").encode()
        if b"\0" in data:
            raise line_error(_NOT_TEXT, line_at(data, data.index(b"\0")))
        if b"\r" in data:  # Text mode on Windows turns CR LF into CR CR LF.
            data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not data or data.isspace():
            raise InputError("the file is empty")
        return data if data.endswith(b"\n") else data + b"\n"

    def lines_above(self, line: int) -> list[str]:
        return [text.decode() for text in islice(io.BytesIO(self.data), line - 1)]


def _read(file: io.BufferedIOBase, usual: int) -> bytes:
    """Read in pieces, as neither a pipe nor a gzip tells its size."""
    contents = io.BytesIO()
    while contents.write(file.read(2**24)):
        check_bytes(contents.tell())
        if contents.tell() > usual and not _DENSE.match(contents.getbuffer()[: 2**22]):
            raise InputError(
                f"the file unpacks past the limit of {_MAX_SHRINKAGE} times its size, so its "
                "lines must repeat; drop the repeats, or unpack it first"
            )
    return contents.getvalue()


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the contents are past the limit of {MAX_BYTES:,} bytes, unpacked")


@contextmanager
def opened(path: PathLike) -> Iterator[Source]:
    """Read a file, and name it in the errors that arise from its contents."""
    with errors_of(path := checked_path(path)):
        yield Source(path)


@contextmanager
def errors_of(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        mark = "," if str(error).startswith("line ") else ":"
        raise InputError(f"{path}{mark} {error}") from None
    except MemoryError:
        raise InputError(f"{path}: there is not enough memory to read the file") from None
    except RecursionError:
        raise InputError(f"{path}: the contents are nested too deeply") from None


def line_error(message: str, line: int | np.integer) -> InputError:
    return InputError(f"line {line}: {message}")


def line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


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
