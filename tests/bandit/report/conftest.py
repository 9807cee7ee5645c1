import msgspec
import pytest

from graphbandit.experiments.store.folder import Folder, Record, RunKey
from graphbandit.experiments.store.manifest import Manifest, PolicyEntry, ScenarioEntry
from graphbandit.report.results import tabulate


@pytest.fixture
def made(tmp_path):
    """Write a folder from ``{scenario: {policy: final regrets}}``, and return its results.

    ``grids`` gives a name's point of a grid, and the others a scenario's kind of regret, its
    problem and its graph's bounds.
    """

    def make(finals, grids=None, kinds=None, problems=None, bounds=None):
        def head(name):
            grid = (grids or {}).get(name, {})
            return name, "grid" if grid else name, grid

        cells = [(s, p, values) for s, own in finals.items() for p, values in own.items()]
        policies = [
            PolicyEntry(*head(p), len(values), [""], [str(i)])
            for i, (_, p, values) in enumerate(cells)
        ]
        scenarios = [
            ScenarioEntry(
                *head(name),
                "0",
                "needle",
                (problems or {}).get(name, name),
                (kinds or {}).get(name, "per-round"),
                [1, 5, 10],
                [i for i, cell in enumerate(cells) if cell[0] == name],
                {},
                (bounds or {}).get(name, {}),
            )
            for name in finals
        ]
        folder = Folder(tmp_path, Manifest(3, {}, {}, {}, 1, scenarios, policies))
        (tmp_path / "manifest.json").write_bytes(msgspec.json.encode(folder.manifest))
        for scenario, policy in folder.cells():
            for repeat, final in enumerate(cells[policy][2]):
                record = Record(error="lost") if final is None else Record([0, final / 2, final])
                folder.save(RunKey("run", scenario, policy, 0, repeat), record)
        return tabulate(folder)

    return make
