"""Point a folder at an experiment, keeping all that it holds."""

import itertools
import logging
import os
from pathlib import Path

import msgspec

from graphopt import InputError

from .folder import Folder, Record, RunKey, open_folder, write
from .keys import digest
from .manifest import Manifest

_log = logging.getLogger("graphbandit")


def latest(root: Path) -> Manifest | None:
    """Return the manifest of the experiment that a folder reports, or ``None`` for a new folder."""
    if os.path.lexists(root / "manifest.json"):
        return open_folder(root).manifest
    if os.path.lexists(root / "runs"):
        raise InputError(f"{root} holds runs but no manifest; choose another folder")
    return None


def claim(folder: Folder) -> None:
    """Make this the experiment that the folder reports. Any other goes to its history."""
    if (before := latest(folder.path)) is not None:
        if _encoded(before) == _encoded(folder.manifest):
            return
        if before.versions != folder.manifest.versions:
            _log.info("graphopt or its libraries have changed, so no saved run applies")
        _keep(folder.path, (folder.path / "manifest.json").read_bytes())
    _write(folder.path / "manifest.json", _encoded(folder.manifest))


class Checks:
    """Files the runs of the user's code under the result of a first run, which is always redone.

    That code may read what no key covers. If its first run changes, so do its runs' file names.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder, self._opening = folder, _encoded(folder.manifest)

    def add(self, key: RunKey, record: Record) -> None:
        """Take in the first run of a setting in a scenario."""
        folder = self._folder
        scenario, setting = folder.manifest.scenarios[key.scenario], folder.setting_key(key)
        # A failed run vouches for no other.
        check = os.urandom(10).hex() if record.error else digest([record.regret, record.traces])
        if scenario.checks.get(setting) != check:
            if setting in scenario.checks:
                _log.info(
                    "%r does not repeat its saved run in %r, so its runs there are done afresh",
                    *(folder.manifest.policies[key.policy].name, scenario.name),
                )
                _keep(folder.path, self._opening)
            scenario.checks[setting] = check
            _write(folder.path / "manifest.json", _encoded(folder.manifest))
        if folder.load(key) is None:
            folder.save(key, record)


def _keep(root: Path, content: bytes) -> None:
    """Put a manifest in the history, unless it is there already."""
    files = (root / "history" / f"manifest-{number}.json" for number in itertools.count(1))
    file = next(f for f in files if not f.exists() or (f.is_file() and f.read_bytes() == content))
    _write(file, content)
    _log.info("The folder's last experiment is kept. To see it: graphbandit report %s", file)


def _encoded(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest))


def _write(file: Path, content: bytes) -> None:
    write(file, content, "a manifest", lambda old: b'"format_version"' in old.read_bytes())
