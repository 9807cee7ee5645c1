"""graphbandit is a client of graphopt like any other."""

import ast
from pathlib import Path

import graphbandit
import graphopt


def test_only_public_names_of_graphopt_are_used():
    used = set()
    for path in Path(graphbandit.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and str(node.module).startswith("graphopt"):
                used |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "graphopt":
                used.add(ast.unparse(node))
    assert "graphopt.minimize_dec" in used
    assert used <= {f"graphopt.{name}" for name in [*graphopt.__all__, "__version__"]}
