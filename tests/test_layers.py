"""Imports run one way, through every folder of both packages."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

import graphbandit
import graphopt

# Each part may import itself and the parts listed. Commands, at the top, may import anything.
BASE = ["core", "compiled", "highs", "covering"]
SOLVERS = [*BASE, "dec", "independence", "domination", "exploration", "least_squares"]
LEARNERS = ["arguments", "arrays", "oracles", "policies"]
ALLOWED = {
    "graphopt": {
        **dict.fromkeys((*BASE, "families", "dec", "independence", "least_squares"), BASE),
        "domination": [*BASE, "independence"],
        "exploration": [*BASE, "domination"],
        "export": SOLVERS,
        "formats": BASE,
        "analysis": [*SOLVERS, "formats"],
        "testing": [*BASE, "formats", "analysis"],
        "warming": [*SOLVERS, "families"],
    },
    "graphbandit": {
        "arrays": [],
        "arguments": ["arrays"],
        "oracles": ["arguments", "arrays"],
        "policies": LEARNERS,
        "environments": LEARNERS,
        "migrations": [*LEARNERS, "log", "serving", "saving"],
        "experiments": [*LEARNERS, "environments", "migrations"],
        "report": ["arguments", "arrays", "experiments"],
        "comparison": ["arguments", "experiments", "report"],
        "log": LEARNERS,
        "serving": [*LEARNERS, "log"],
        "saving": [*LEARNERS, "log", "serving", "migrations"],
        "evaluation": [*LEARNERS, "log", "serving", "saving"],
    },
}
# What the two packages share beside the public names: validation, and the ridge oracles' kernels.
SHARED = (
    "graphopt.cli.progress.announcing_compilation.",
    "graphopt.compiled.events.",
    "graphopt.compiled.forks.",
    "graphopt.compiled.jit.always_compile.",
    "graphopt.core.array_checks.",
    "graphopt.core.constraints.",
    "graphopt.core.errors.",
    "graphopt.core.graph.per_graph.",
    "graphopt.core.sparse_checks.",
    "graphopt.formats.read_file.",
    "graphopt.core.files.",
    "graphopt.core.process.",
    "graphopt.core.scalars.",
    "graphopt.core.names.",
    "graphopt.core.vectors.",
    "graphopt.exploration.directed.",
    "graphopt.exploration.monitors.",
    "graphopt.least_squares.",
)


def sources():
    for package in (graphopt, graphbandit):
        root = Path(package.__file__).parent
        for path in root.rglob("*.py"):
            name = ".".join([package.__name__, *path.relative_to(root).with_suffix("").parts])
            yield name, ast.parse(path.read_text(encoding="utf-8"))


def used(module, tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            home = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (f"{home}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "graphopt":
            yield ast.unparse(node)


USES = {module: set(used(module, tree)) for module, tree in sources()}


def uses_from(package):
    return [(m, name) for m, names in USES.items() for name in names if m.startswith(package + ".")]


@pytest.mark.parametrize("package", ALLOWED)
def test_each_part_imports_only_those_beneath_it(package):
    parts = {module.split(".")[1] for module, _ in uses_from(package)}
    assert parts - set(ALLOWED[package]) <= {"__init__", "__main__", "cli"}
    wrong = [
        (module, name)
        for module, name in uses_from(package)
        if (part := module.split(".")[1]) in ALLOWED[package]
        and name.startswith(package + ".")
        and name.split(".")[1] in parts - {part, *ALLOWED[package][part]}
    ]
    assert wrong == []


def test_the_solvers_know_nothing_of_the_bandits():
    assert [use for use in uses_from("graphopt") if use[1].startswith("graphbandit")] == []


def test_the_bandits_use_the_public_names_of_the_solvers():
    names = {name for _, name in uses_from("graphbandit") if name.startswith("graphopt.")}
    assert "graphopt.minimize_dec" in names
    public = {f"graphopt.{name}" for name in [*graphopt.__all__, "__version__"]}
    assert {name for name in names - public if not (name + ".").startswith(SHARED)} == set()


def test_numba_is_imported_in_one_folder():
    users = {m for m, names in USES.items() for n in names if n.startswith(("numba", "llvmlite"))}
    assert {module.rpartition(".")[0] for module in users} == {"graphopt.compiled"}


def test_no_module_imports_a_private_name_of_another():
    ours = [use for package in ALLOWED for use in uses_from(package) if use[1].startswith("graph")]
    assert [use for use in ours if "._" in use[1] and not use[1].endswith("__")] == []


def test_no_modules_import_each_other_in_a_circle():
    def module_of(name):
        return name if name in USES else name.rpartition(".")[0]

    needs = {module: set(map(module_of, names)) & set(USES) for module, names in USES.items()}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) == len(USES)
