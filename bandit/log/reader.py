"""Reading a log, which kills may have cut and people may have rotated, joined or copied."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from graphopt import InputError
from graphopt.core.errors import warn

from .records import UNREADABLE, VERSION, Cut, Record, Start, decode, opened

_OPENING = b'{"type":"start"'
# Joining files may leave a record, or a byte order mark, in the middle of a line.
_JOINT = re.compile(
    rb'(?<!"decision":)'
    rb'(?=\{"type":"(?:start","version"|(?:decision|feedback|actions)","session"|cut"\}))'
    rb"|(?=\xef\xbb\xbf\{)|(?<=\xef\xbb\xbf)(?=\{)"
)


class Place(NamedTuple):
    """A record's line, and where its bytes are."""

    line: int
    offset: int
    size: int


class _Header(msgspec.Struct):
    version: int


def is_log(path: Path) -> bool:
    """Tell a log from a table. A rotated log has another ending."""
    with opened(path) as file:
        return ".jsonl" in path.suffixes or file.read(4).removeprefix(codecs.BOM_UTF8)[:1] == b"{"


def read(path: Path) -> Iterator[tuple[Place, Record]]:
    """Yield each record after its place. A `Cut` stands for a line that was cut short."""
    with opened(path) as file:
        yield from read_on(file, path)


def read_on(file: BinaryIO, path: Path, line: int = 1) -> Iterator[tuple[Place, Record]]:
    """Read as `read` does, from where the file stands, which is the beginning of this line."""
    broken: list[tuple[Place, bytes]] = []  # What follows them tells a cut from damage.
    first = line == 1
    for place, text, record in _split(file, line):
        if record is None or type(record) is Start:
            _check_version(text, path)
        if record is None:
            if first and not _OPENING.startswith(b"".join(text[:64].split())[: len(_OPENING)]):
                raise InputError(
                    f"{path} is not an agent's log, as plain UTF-8 text: it begins {text!r:.40}"
                )
            broken.append((place, text))
        else:
            if broken:
                yield _cut(broken, record, path), Cut()
                broken = []
            if type(record) is not Cut:
                yield place, record
        first = False
    if broken:
        yield _cut(broken, None, path), Cut()


def parts(line: bytes) -> list[tuple[bytes, Record | None]]:
    """Split a line into its records, usually one, and any bytes that are none."""
    if (record := _record(line)) is not None:
        return [(line, record)]
    return [(text, _record(text)) for text in _JOINT.split(line)]


def warn_of_cuts(path: Path, lines: list[int]) -> None:
    """Report lines that a kill or a full disk left unfinished. No call had returned from them."""
    if lines:
        more = f" and {len(lines) - 1} more" if len(lines) > 1 else ""
        warn(f"{path}: line {lines[0]}{more} was cut short in writing; the rest is whole")


def _split(file: BinaryIO, first: int) -> Iterator[tuple[Place, bytes, Record | None]]:
    offset = file.tell()
    for number, line in enumerate(file, first):
        for text, record in parts(line):
            if record is not None or text.removeprefix(codecs.BOM_UTF8).strip():
                yield Place(number, offset, len(text)), text, record
            offset += len(text)
        if not line.endswith(b"\n"):
            return  # Whatever a live writer has added since is the rest of this line.


def _record(text: bytes) -> Record | None:
    try:
        record: Record = decode(text)
    except UNREADABLE:
        return None
    return record


def _cut(broken: list[tuple[Place, bytes]], following: Record | None, path: Path) -> Place:
    """Refuse unreadable lines unless a writer marked them, or stopped there."""
    stopped = following is None or type(following) is Start
    for place, text in broken:
        begun = text.startswith(b"{")
        if type(following) is Cut or (not text.endswith(b"\n") and (begun or len(broken) == 1)):
            continue
        try:
            decode(text)
        except UNREADABLE as error:
            # An editor, or joining files, may have given a cut line an end.
            if not (stopped and begun and not _is_json(text)):
                raise InputError(
                    f"{path}, line {place.line}: the log is damaged ({error}); "
                    "repair or delete that line"
                ) from None
    return broken[0][0]


def _is_json(text: bytes) -> bool:
    try:
        msgspec.json.decode(text)
    except UNREADABLE:
        return False
    return True


def _check_version(line: bytes, path: Path) -> None:
    try:
        version = msgspec.json.decode(line, type=_Header).version
    except UNREADABLE:
        return
    if version != VERSION and b'"start"' in line:
        advice = "upgrade graphopt" if version > VERSION else "the log is damaged"
        raise InputError(
            f"{path} is a log of version {version}, but this release reads {VERSION}; {advice}"
        )
