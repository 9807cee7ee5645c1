import pytest

from graphbandit import comparison as runner
from graphbandit.experiments.store.folder import Folder
from graphbandit.report.results import tabulate


@pytest.fixture
def played(monkeypatch):
    """Have `compare` skip the report's files, and list the runs that it saves."""
    keys, save = [], Folder.save
    monkeypatch.setattr(runner, "write_report", lambda out, **_: tabulate(Folder(out)))

    def note(folder, key, record):
        if folder.manifest.format_version > 1:  # The others are copied from format 1.
            keys.append(key)
        save(folder, key, record)

    monkeypatch.setattr(Folder, "save", note)
    return keys
