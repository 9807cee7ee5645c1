import pytest

from graphbandit import comparison
from graphbandit.experiments.store.folder import Folder, open_folder
from graphbandit.report.results import tabulate


@pytest.fixture
def played(monkeypatch):
    """Have `compare` skip the report's files, and list the runs that it saves."""
    keys, save = [], Folder.save
    monkeypatch.setattr(comparison, "write_report", lambda out, **_: tabulate(open_folder(out)))

    def note(folder, key, record):
        keys.append(key)
        save(folder, key, record)

    monkeypatch.setattr(Folder, "save", note)
    return keys
