"""The public surface, and the examples in the manual."""

import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import event

import graphbandit
import graphopt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize("package", [graphopt, graphbandit])
def test_every_public_name_loads_and_has_a_docstring_for_the_reference(package):
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []


def test_nothing_compiles_after_warm_up():
    graphopt.warm_up()
    graph, losses = graphopt.families.random(90, 0.04, rng=0), [i / 90 for i in range(90)]
    with event.install_recorder("numba:compile") as recorder:
        graphopt.analyze(graph)
        graphopt.exploration_set(graph, losses, method="weighted-lp", repair=True, rng=0)
        graphopt.minimize_dec_batch(graph, losses=[losses], gamma=10)
        graphopt.minimize_dec_batch(graph, losses=[losses], gamma=10, stacked=True)
        graphopt.minimize_dec(graphopt.families.random(900, 0.004, 0), losses=losses * 10, gamma=10)
        graphopt.minimize_information_ratio(graph, regrets=losses, gains=losses)
        graphopt.independence_number(graph, weights=losses)
        graphopt.domination_number(graph, costs=losses)
        graphopt.lovasz_theta(graph, tol=0.1)
        result = graphopt.minimize_dec(graph, losses=losses, gamma=10, solvers=["clarabel"])
        graphopt.verify(result, graph, losses=losses, gamma=10)
    assert [step.data["dispatcher"] for _, step in recorder.buffer] == []


@each_page
def test_the_examples_run_and_the_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "stability_cases", "stability_cases")
    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in BLOCK.findall(text):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        elif language == "sh":
            for line in re.findall(r"^graph(?:opt|bandit) .*", block, re.MULTILINE):
                command = f'"{Path(sys.executable).parent}"/{line}'
                done = subprocess.run(command, shell=True, capture_output=True, text=True)
                assert done.returncode == 0, f"{line}\n{done.stderr}"
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
