"""The stability cases: small problems with known optima, on which common solvers go wrong."""

from importlib.resources import as_file, files

from ..formats.problems.files import read_problem
from ..formats.problems.problem import Problem


def stability_cases() -> dict[str, Problem]:
    """Return the problems of the project's folder ``stability_cases``, by name.

    Each has its ``optimum``, and a ``description`` of what goes wrong on it.

    Examples
    --------
    >>> case = stability_cases()["figure5"]
    >>> case.quantity, len(case.graph), case.optimum
    ('dec', 10, 0.60594883)
    """
    cases = {}
    for file in sorted(files("graphopt.testing.files").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".json"):
            with as_file(file) as path:
                cases[path.stem] = read_problem(path)
    return cases
