"""Writing the log.

The file is opened for each record and only ever appended to. So there is nothing to close, a
rotated log begins again, and several processes can share one file.
"""

import os
import secrets
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from graphopt import InputError
from graphopt.core.files import PRIVATE, flush_folder

from .reader import read
from .records import VERSION, Change, Cut, Declared, Feedback, Name, Round, Start
from .rotation import first_start, piece_id, pieces

if sys.platform != "win32":
    import fcntl

_APPEND = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
_SYNC_SECONDS = 0.5  # A record that comes this long after the last flush brings the next.
_encode = msgspec.json.Encoder().encode
_MARK = b"\n" + _encode(Cut()) + b"\n"


class LogWriter:
    """One agent's numbering of its events, and the file that they go to, if any.

    An event is made and written inside ``with writer:``. Entering does all that can be refused, so
    a log that cannot be opened changes nothing. Should the write itself fail, the record waits, and
    no later event begins until it has gone out.
    """

    _inode: int | None  # Of the file that has this session's start record.
    _waiting: Round | Feedback | Change | None

    def __init__(self, path: Path | None, describe: Callable[[], tuple[list[Name], Declared]]):
        self.given = path
        self.path = None if path is None else path.absolute()
        self._describe = describe
        self._file = -1
        self._begin_session()

    def __enter__(self) -> None:
        if self._process != os.getpid():
            self._begin_session()
        if self.path is not None:
            self._file = os.open(self.path, _APPEND, PRIVATE)
            try:
                self._prepare(self.path)
            except BaseException:
                self.__exit__()
                raise

    def __exit__(self, *_: object) -> None:
        if self._file >= 0:
            file, self._file = self._file, -1
            os.close(file)

    def stamp(self) -> tuple[str, int, float]:
        """Return the first fields of the next event."""
        self._count += 1
        return self._session, self._count, time.time_ns() // 1_000_000 / 1000

    def identifier(self) -> str:
        """Name the event last stamped. The last part says from where on the file holds it."""
        return f"{self._session}-{self._count}-{max(self._size, self._end)}"

    def write(self, event: Round | Feedback | Change) -> None:
        """Append an event. Feedback keeps its decision unless this file is known to have that."""
        if self.path is None:
            return
        self._waiting = event
        if type(event) is Feedback and (decided := event.decision) is not None:
            in_file = decided.session == self._session and decided.n > self._before_file
            event = msgspec.structs.replace(event, decision=None) if in_file else event
        self._append(_encode(event) + b"\n")
        self._waiting = None
        if time.monotonic() >= self._sync_due:
            self._sync()

    def flush(self) -> None:
        """Bring to the disk all that this session has written, as far as the disk allows."""
        if self._end or self._waiting:
            with suppress(OSError, InputError), self:
                self._sync()

    def moved(self, path: Path | None) -> "LogWriter":
        """Return a writer for another file, which takes any record that could not go here."""
        self.flush()
        other = LogWriter(path, self._describe)
        other._waiting = self._waiting if path else None
        try:
            with other:
                return other
        except OSError as error:
            raise InputError(f"cannot write the log {path}: {error.strerror}") from None

    def announce(self) -> None:
        """Say again, before the next event, what the agent's actions are."""
        self._inode = None

    def _begin_session(self) -> None:
        # Not from the agent's seed: after a crash, no id may come again for another decision.
        self._session, self._process, self._count = secrets.token_hex(6), os.getpid(), 0
        self._inode = self._waiting = None
        self._before_file = 0  # The events that came before the start record.
        self._size = self._end = 0  # Of the file when it was opened, and of our last record.
        self._sync_due = 0.0

    def _prepare(self, path: Path) -> None:
        status = os.fstat(self._file)
        self._size = status.st_size
        if status.st_ino != self._inode or status.st_size < self._end:
            self._begin_file(path, status)
        if self._waiting is not None:
            self.write(self._waiting)

    def _begin_file(self, path: Path, status: os.stat_result) -> None:
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"the log {path} must be an ordinary file, which can be read back")
        next(read(path), None)  # It refuses another kind of file, or a newer log.
        if status.st_mode & stat.S_IRWXO:  # Another program made it, as logrotate may.
            with suppress(PermissionError):
                path.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXO)
        self._inode, self._end, self._before_file = None, 0, self._count
        older = [] if status.st_size else pieces(path, ())[:-1]
        previous = piece_id(first_start(older[-1])) if older else None
        start = Start(VERSION, self._session, time.time(), *self._describe(), path.name, previous)
        self._append(_encode(start) + b"\n")
        self._inode = status.st_ino
        if not status.st_size:
            flush_folder(path.parent)

    def _append(self, data: bytes) -> None:
        file = self._file
        _lock(file, True)  # Or a line that another process is writing would seem to be cut.
        try:
            size = os.lseek(file, 0, os.SEEK_END)
            if size < self._end:  # It was emptied since it was opened.
                self.announce()
            if size and size != self._end:  # Someone else wrote last, or a write failed.
                os.lseek(file, size - 1, os.SEEK_SET)
                if os.read(file, 1) != b"\n":
                    data = _MARK + data
            size += len(data)
            while data:  # Only a full disk writes a part, and the next attempt then says so.
                data = data[os.write(file, data) :]
            self._end = size
        finally:
            _lock(file, False)

    def _sync(self) -> None:
        self._sync_due = time.monotonic() + _SYNC_SECONDS
        os.fsync(self._file)


def _lock(file: int, held: bool) -> None:
    if sys.platform != "win32":
        fcntl.flock(file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)
