"""Output folders and experiment files of both releases.

Commit 5b7bc25 wrote `folder_1`, and commit 2356402 `folder_2`, each with the tables beside its
runs. `folder_1_failed` is made up, to have a failed run.
"""

import base64
import csv
import shutil
from pathlib import Path

import pytest

import graphbandit as gb
from graphbandit.experiments.store.folder import open_folder
from graphbandit.report.results import tabulate

TABLES = {"folder_1": ["summary"], "folder_2": ["summary", "runs", "tuning", "differences"]}


@pytest.fixture
def copied(tmp_path):
    def copy(name):
        shutil.copytree(Path(__file__).with_name(name), tmp_path, dirs_exist_ok=True)
        return tmp_path / "out"

    return copy


def rows(file):
    with file.open(newline="", encoding="utf-8") as opened:
        return list(csv.DictReader(opened))


def stored(out):
    files = [*out.glob("runs/*"), *out.glob("history/*.json"), *out.glob("notes.txt")]
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize("name", TABLES)
def test_a_released_folder_gives_its_own_tables_and_again_after_it_has_grown(copied, name):
    out = copied(name)
    expected, before = {table: rows(out / f"{table}.csv") for table in TABLES[name]}, stored(out)
    manifest, earlier = (out / "manifest.json").read_bytes(), tabulate(open_folder(out))
    plugins = list(out.parent.glob("*.py"))
    results = gb.compare(out.parent / "experiment.toml", out, jobs=1, plugins=plugins)
    assert not results.failures
    assert stored(out).items() > before.items()
    assert len(list(out.glob("runs/*"))) >= len(earlier.runs) + len(results.runs)
    assert {row["scenario"] for row in results.runs} == {row["scenario"] for row in earlier.runs}
    (kept,) = (file for file in out.glob("history/*") if file.read_bytes() == manifest)
    gb.write_report(kept)
    for table, theirs in expected.items():
        ours = rows(kept.with_suffix("") / f"{table}.csv")
        for row, their in zip(ours, theirs, strict=True):
            for key, cell in their.items():
                if cell and key.endswith(("_low", "_high")):  # SciPy 1.15's t has only ten digits.
                    assert float(row[key]) == pytest.approx(float(cell), rel=1e-8)
                else:
                    assert row[key] == cell


def test_format_1_gets_its_sections_grids_and_problems(copied):
    drawn, files = tabulate(open_folder(copied("folder_1"))).scenarios
    assert (drawn["section"], drawn["grid"]) == ("drawn", {"environment.actions": 5})
    assert (drawn["environment"], files["environment"]) == ("paper", "csv")


def test_format_2_opens_with_its_earlier_experiment(copied):
    out = copied("folder_2")
    results = tabulate(open_folder(out))
    assert len({row["problem"] for row in results.scenarios}) == 3
    assert [list(row["refusals"]) for row in results.scenarios] == [["ucb-n"], ["ucb-n"], []]
    (row,) = tabulate(open_folder(out / "history/manifest-1.json")).summary
    assert (row["scenario"], row["policy"], row["repeats"]) == ("coins", "exp3-g", 2)


def test_format_1_opens_with_a_failed_run_and_its_unsigned_figure_is_replaced(copied):
    out = copied("folder_1_failed").parent
    (out / "regret.png").write_bytes(b"an old figure")
    image = f'<img src="data:image/png;base64,{base64.b64encode(b"an old figure").decode()}">'
    (out / "report.html").write_text(f"<title>Bandit comparison</title>{image}")
    results = gb.write_report(out)
    found = [(r["policy"], r["setting"], r["regret_mean"], r["missing"]) for r in results.summary]
    assert found == [("falcon", "eta=100", 0.25, 0), ("greedy", "", 0.125, 1)]
    assert results.failures[0]["error"] == "MemoryError"
    assert results.timing[0]["seconds_per_decision"] == 0.25
    assert (out / "regret.png").read_bytes().startswith(b"\x89PNG")
