"""An output folder: a manifest, and one file for each finished run. The rest is derived."""

import contextlib
import logging
import os
from pathlib import Path
from typing import NamedTuple

import msgspec

from graphopt import InputError

from .manifest import DAMAGE, Manifest, read_manifest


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
    regret_kind: str = "per-round"


class Folder:
    """The runs of an output folder that belong to one manifest, by default its own."""

    def __init__(self, path: str | os.PathLike[str], manifest: Manifest | None = None) -> None:
        self.path = checked_folder(path)
        self.manifest = manifest or read_manifest(self.path / "manifest.json")

    def cells(self) -> list[tuple[int, int]]:
        """List the position of each scenario with that of each policy that runs in it."""
        return [(i, j) for i, entry in enumerate(self.manifest.scenarios) for j in entry.policies]

    def keys(self, phase: str, scenario: int, policy: int, setting: int) -> list[RunKey]:
        """List a setting's runs in a phase. A policy with one setting has none in ``tune``."""
        entry = self.manifest.policies[policy]
        tuning = self.manifest.tuning_repeats * (len(entry.settings) > 1)
        repeats = entry.repeats if phase == "run" else tuning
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
        scenario = self.manifest.scenarios[key.scenario].key
        setting = self.manifest.policies[key.policy].keys[key.setting]
        return self.path / "runs" / f"{key.phase}-{scenario}-{setting}-{key.repeat}.json"

    def save(self, key: RunKey, record: Record) -> None:
        write_atomically(self.file(key), msgspec.json.encode(record))

    def load(self, key: RunKey) -> Record | None:
        """Return a run's record. One that is absent or damaged is simply still to be run."""
        file, marks = self.file(key), self.manifest.scenarios[key.scenario].checkpoints
        try:
            with contextlib.suppress(*DAMAGE):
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


def checked_folder(out: object) -> Path:
    """Check the name of an output folder."""
    if not isinstance(out, str | os.PathLike) or "\0" in str(out):
        raise InputError(f"out must be the name of a folder, not {out!r:.60}")
    return Path(out)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a kill leaves either all of it or none."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
