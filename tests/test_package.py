"""The public names."""

import pytest
from numba.core import event

import graphbandit
import graphopt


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
