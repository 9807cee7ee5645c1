"""A file is written whole, flushed, and only over its own kind."""

import os
import stat

import pytest

from graphopt import InputError
from graphopt.core.files import checked_path, write_file


def write(path, content, **options):
    def is_note(file):
        return file.read_bytes().startswith(b"note")

    write_file(path, content, kind="a note", is_kind=is_note, **options)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("path", [None, 3, "", "a\0b", b"name"])
def test_what_is_no_name_of_a_file_is_refused(path):
    with pytest.raises(InputError, match="log must be the name of a file"):
        checked_path(path, "log")


def test_only_its_own_kind_or_an_empty_file_is_replaced(tmp_path):
    path = tmp_path / "a"
    path.touch()
    write(path, b"note 1")
    write(path, b"other")
    with pytest.raises(InputError, match="is not a note"):
        write(path, b"note 2")
    with pytest.raises(InputError, match="is not a note"):
        write(tmp_path, b"note 2")
    assert path.read_bytes() == b"other"


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write(tmp_path / "a", b"note 1")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write(tmp_path / "a", b"note 2")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"note 1"]


def test_the_file_is_flushed_and_then_its_folder(tmp_path, monkeypatch):
    folders = []
    monkeypatch.setattr(os, "fsync", lambda fd: folders.append(stat.S_ISDIR(os.fstat(fd).st_mode)))
    write(tmp_path / "a", b"note")
    assert folders == [False, True]


def test_a_private_file_is_closed_to_others_and_keeps_its_group(tmp_path):
    path = tmp_path / "a"
    write(path, b"note", private=True)
    assert mode(path) == 0o600
    path.chmod(0o644)
    write(path, b"note")
    assert mode(path) == 0o644
    write(path, b"note", private=True)
    assert mode(path) == 0o640


def test_a_link_goes_on_pointing_at_its_file(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "a")
    write(tmp_path / "link", b"note")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "a").read_bytes() == b"note"
