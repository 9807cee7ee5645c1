"""The output folder's stored format: a manifest, and one file for each finished run.

Everything else in the folder is derived from these. Every later release must read version 1.
"""

import contextlib
import logging
import os
import platform
import warnings
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec

from graphopt import InputError, InputWarning

FORMAT_VERSION = 1
REPORT_FILES = (
    *(f"{name}.csv" for name in ("summary", "runs", "differences", "curves", "timing", "tuning")),
    *(f"{name}.png" for name in ("regret", "differences", "traces")),
    "report.html",
)
_PACKAGES = ("graphopt", "numpy", "scipy", "numba", "highspy", "scikit-learn")
_DAMAGE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_SOME = msgspec.Meta(min_length=1)
_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]


class PolicyEntry(msgspec.Struct, frozen=True):
    """A policy's name, its number of repeats, and the description of each of its settings."""

    name: str
    repeats: _Count
    settings: Annotated[list[str], _SOME]


class Manifest(msgspec.Struct, frozen=True):
    """The whole experiment, and the names that the positions in a `RunKey` stand for."""

    format_version: int
    versions: dict[str, str]
    experiment: dict[str, Any]
    files: dict[str, str]
    scenarios: Annotated[list[str], _SOME]
    policies: Annotated[list[PolicyEntry], _SOME]
    tuning_repeats: _Count
    checkpoints: Annotated[list[_Count], _SOME]


class RunKey(NamedTuple):
    """Which run: the phase is ``tune`` or ``run``, and the rest are positions."""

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


class _Header(msgspec.Struct):
    format_version: int


class Folder:
    """An output folder that has a manifest."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        file = self.path / "manifest.json"
        try:
            content = file.read_bytes()
            version = msgspec.json.decode(content, type=_Header).format_version
            if version > FORMAT_VERSION:
                raise InputError(f"{file} has format {version}, which needs a newer graphopt")
            self.manifest = msgspec.json.decode(content, type=Manifest)
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        except _DAMAGE as error:
            raise InputError(f"{file} is not a graphbandit manifest: {error}") from None

    def save(self, key: RunKey, record: Record) -> None:
        write_atomically(self._file(key), msgspec.json.encode(record))

    def load(self, key: RunKey) -> Record | None:
        """Return a run's record. One that is absent or damaged is simply still to be run."""
        file = self._file(key)
        try:
            with contextlib.suppress(*_DAMAGE):
                record = msgspec.json.decode(file.read_bytes(), type=Record)
                lengths = {len(series) for series in (record.regret, *record.traces.values())}
                if record.error or lengths == {len(self.manifest.checkpoints)}:
                    return record
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        logging.getLogger("graphbandit").info("%s is damaged, so its run counts as not done", file)
        return None

    def _file(self, key: RunKey) -> Path:
        return self.path / "runs" / f"{'-'.join(map(str, key))}.json"


def claim(path: str | os.PathLike[str], manifest: Manifest) -> Folder:
    """Start a folder for this experiment, or reopen one that holds the very same experiment."""
    root = Path(path)
    if os.path.lexists(root / "manifest.json"):
        _check_same(Folder(root).manifest, manifest, root)
    else:
        for name in (*REPORT_FILES, "runs"):
            if os.path.lexists(root / name):
                raise InputError(f"{root} holds {name} but no manifest; choose another folder")
        write_atomically(root / "manifest.json", msgspec.json.format(msgspec.json.encode(manifest)))
    return Folder(root)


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


def versions() -> dict[str, str]:
    """Return the versions of what can change a run's numbers."""
    found = {"python": platform.python_version()}
    for name in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def _check_same(stored: Manifest, wanted: Manifest, root: Path) -> None:
    # Compared as it would be stored, since JSON has no tuple and no infinity.
    new = msgspec.json.decode(msgspec.json.encode(wanted), type=Manifest)
    keys = (stored.experiment.keys() | new.experiment.keys()) - {"description"}
    changed = [key for key in sorted(keys) if stored.experiment.get(key) != new.experiment.get(key)]
    changed = changed or [name for name in new.files if stored.files.get(name) != new.files[name]]
    layout = ("scenarios", "policies", "tuning_repeats", "checkpoints")
    changed = changed or [name for name in layout if getattr(stored, name) != getattr(new, name)]
    if changed:
        raise InputError(
            f"{root} holds a different experiment (it differs in {', '.join(changed)}); "
            "choose another folder, or delete this one"
        )
    for name, version in stored.versions.items():
        if new.versions.get(name, version) != version:
            warnings.warn(
                f"{root} was begun with {name} {version}, and this is {new.versions[name]}",
                InputWarning,
                stacklevel=2,
            )
