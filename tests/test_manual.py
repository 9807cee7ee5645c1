"""The examples run: today's manual, the scripts in examples/, and the last release's manual."""

import doctest
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
RELEASED = sorted(ROOT.glob("tests/released_manual/*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The changelog's upgrade steps, as they apply to each released page.
UPGRADES = {
    "bandits.md": {"option=1, seed=0": 'option=1, seed=0, ties="first"'},
    "formats.md": {'read_graph("towns.gml"': 'read_graph("towns.gml", weight=False'},
    "information.md": {"array([0.24, 0.76])": "array([0.56, 0.44])"},  # IDS has a new recipe.
}


@pytest.fixture(autouse=True)
def _in_a_clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "stability_cases", "stability_cases")


def run_examples(text, name):
    names = {}
    for language, block in BLOCK.findall(text):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, name, name, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        elif language == "sh":
            for line in re.findall(r"^graph(?:opt|bandit) .*", block, re.MULTILINE):
                command = f'"{Path(sys.executable).parent}"/{line}'
                done = subprocess.run(command, shell=True, capture_output=True, text=True)
                assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    run_examples(text, page.name)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("page", RELEASED, ids=lambda page: page.name)
def test_the_examples_of_the_released_manual_still_run(page):
    text = page.read_text(encoding="utf-8")
    for old, new in UPGRADES.get(page.name, {}).items():
        assert old in text
        text = text.replace(old, new)
    run_examples(text, page.name)


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("check_your_solver", "This problem file shows it"),
        ("compare_policies", "regret"),
        ("explore_under_constraints", "optimal"),
        ("serve_an_agent", "decisions"),
    ],
)
def test_each_script_runs(script, printed, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out
