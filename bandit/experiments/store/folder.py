"""An output folder: a manifest, and one file for each finished run. The rest is derived."""

import contextlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from graphopt import InputError
from graphopt.core.files import PathLike, checked_path, flush_folder, write_file

from .manifest import FORMAT_VERSION, Header, Manifest

_DAMAGE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class RunKey(NamedTuple):
    """Which run: the phase is ``tune`` or ``run``, and the rest are positions in the manifest."""

    phase: str
    scenario: int
    policy: int
    setting: int
    repeat: int


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """A run's series over the checkpoints and its seconds in the policy, or else its error."""

    regret: list[float] = []
    traces: dict[str, list[float]] = {}
    seconds: float = 0.0
    error: str | None = None


@dataclass(frozen=True)
class Folder:
    """The runs of an output folder that belong to one manifest."""

    path: Path
    manifest: Manifest

    def cells(self) -> list[tuple[int, int]]:
        """List the position of each scenario with that of each policy that runs in it."""
        return [(i, j) for i, entry in enumerate(self.manifest.scenarios) for j in entry.policies]

    def keys(self, phase: str, scenario: int, policy: int, setting: int) -> list[RunKey]:
        """List a setting's runs in a phase. A policy with one setting has none in ``tune``."""
        entry = self.manifest.policies[policy]
        if phase == "tune" and len(entry.settings) == 1:
            return []
        repeats = entry.repeats if phase == "run" else self.manifest.tuning_repeats
        return [RunKey(phase, scenario, policy, setting, repeat) for repeat in range(repeats)]

    def chosen(self, scenario: int, policy: int) -> int | None:
        """Return the setting of least regret in tuning, among those whose runs all finished."""
        totals = []
        for setting in range(len(self.manifest.policies[policy].settings)):
            records = [self.load(key) for key in self.keys("tune", scenario, policy, setting)]
            finals = [record.regret[-1] for record in records if record and not record.error]
            if len(finals) == len(records):
                totals.append((sum(finals), setting))
        return min(totals)[1] if totals else None

    def file(self, key: RunKey) -> Path:
        """Return where a run is saved. Runs that are defined alike share a file."""
        scenario, setting = self.manifest.scenarios[key.scenario], self.setting_key(key)
        if setting in scenario.checks:
            setting += f"-{scenario.checks[setting]}"
        return self.path / "runs" / f"{key.phase}-{scenario.key}-{setting}-{key.repeat}.json"

    def setting_key(self, key: RunKey) -> str:
        return self.manifest.policies[key.policy].keys[key.setting]

    def save(self, key: RunKey, record: Record) -> None:
        # Nobody else would choose such a name, so whatever has it is a run, if a damaged one.
        write(self.file(key), msgspec.json.encode(record), "a run", lambda _: True)

    def load(self, key: RunKey) -> Record | None:
        """Return a run's record. One that is absent or damaged is simply still to be run."""
        file, marks = self.file(key), self.manifest.scenarios[key.scenario].checkpoints
        try:
            with contextlib.suppress(*_DAMAGE):
                record = msgspec.json.decode(file.read_bytes(), type=Record)
                lengths = {len(series) for series in (record.regret, *record.traces.values())}
                if record.error or lengths == {len(marks)}:
                    return record
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        logging.getLogger("graphbandit").info("%s is damaged, so its run counts as not done", file)
        return None


def open_folder(out: PathLike) -> Folder:
    """Open an output folder of any format, or an earlier experiment's manifest in its history."""
    path = checked_path(out, "out")
    if path.is_file() and path.absolute().parent.name == "history":
        return Folder(path.absolute().parents[1], _read_manifest(path))
    return Folder(path, _read_manifest(path / "manifest.json"))


def write(path: Path, content: bytes, kind: str, is_kind: Callable[[Path], bool]) -> None:
    """Write a file as `write_file` does, in a folder that may be new."""
    try:
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
            flush_folder(path.parent.parent)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    write_file(path, content, kind=kind, is_kind=is_kind)


def _read_manifest(file: Path) -> Manifest:
    try:
        content = file.read_bytes()
        version = msgspec.json.decode(content, type=Header).format_version
        if version > FORMAT_VERSION:
            raise InputError(f"{file} has format {version}, which needs a newer graphopt")
        stored = msgspec.json.decode(content)
        if version < FORMAT_VERSION:
            from ...migrations.folders import upgraded

            stored = upgraded(stored)
        return msgspec.convert(stored, Manifest)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (*_DAMAGE, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{file} is not a graphbandit manifest: {error}") from None
