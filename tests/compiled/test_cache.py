"""Cached machine code: never stale, and never the cause of an error."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import graphopt

ROOT = Path(__file__).parents[2]
# A kernel whose own file stays the same while the step that it calls changes.
OUTER = """
from .compiled.jit import kernel
from .inner import inner

@kernel
def outer():
    return inner()
"""
INNER = "\nfrom .compiled.jit import step\n\n@step\ndef inner():\n    return {}\n"
CALL = """
from graphopt.compiled.jit import always_compile
from graphopt.outer import outer
always_compile()
print(outer(), sum(outer.dispatcher.stats.cache_hits.values()))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))\n"


@pytest.fixture
def package(tmp_path):
    copy, skipped = tmp_path / "source" / "graphopt", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(graphopt.__file__).parent, copy, ignore=skipped)
    (copy / "outer.py").write_text(OUTER)
    (copy / "inner.py").write_text(INNER.format(1))
    return copy


def call(package, first=""):
    """Return what the kernel gives in a new process, and whether it came from the cache."""
    variables = {"NUMBA_CACHE_DIR": str(package.parents[1] / "cache")}
    variables |= {"PYTHONDONTWRITEBYTECODE": "1", "XDG_CACHE_HOME": str(package.parents[1] / "own")}
    command = [sys.executable, "-c", first + CALL]
    said = subprocess.check_output(command, cwd=package.parent, env=os.environ | variables)
    return tuple(map(int, said.split()))


def test_an_upgrade_from_one_wheel_to_the_next_runs_the_new_code(package, tmp_path):
    source, site = package.parent, tmp_path / "site"
    for name in ("bandit", "stability_cases"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)

    def upgrade(version):
        (package / "inner.py").write_text(INNER.format(version))
        with (package / "__init__.py").open("a") as file:
            file.write(f"__version__ = '{version}'\n")
        shutil.rmtree(source / "build", ignore_errors=True)
        build = f"from setuptools.build_meta import build_wheel; build_wheel('dist-{version}')"
        subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
        (wheel,) = source.glob(f"dist-{version}/*.whl")
        options = ["--quiet", "--upgrade", "--no-deps", "--no-index", "--no-compile", "--target"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, site, wheel], check=True)

    upgrade(1)
    assert [call(site / "graphopt") for _ in range(2)] == [(1, False), (1, True)]
    upgrade(2)
    assert call(site / "graphopt") == (2, False)


def test_a_truncated_file_means_compiling_again_once(package, tmp_path):
    call(package)
    (file,) = (tmp_path / "cache").rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:100])
    assert [call(package) for _ in range(2)] == [(1, False), (1, True)]


def test_a_read_only_cache_is_used_and_what_it_lacks_goes_to_the_users_own(package, tmp_path):
    read_only = "import os; os.access = lambda *_: False\n"  # Modes do not bind the superuser.
    call(package)
    assert call(package, read_only) == (1, True)
    (package / "inner.py").write_text(INNER.format(22))
    assert [call(package, read_only) for _ in range(2)] == [(22, False), (22, True)]
    assert [len(list((tmp_path / name).rglob("*.nbc"))) for name in ("cache", "own")] == [1, 1]


def test_a_full_disk_is_no_error_and_leaves_no_old_code_running(package):
    pytest.importorskip("resource")
    call(package)
    (package / "inner.py").write_text(INNER.format(22))
    assert call(package, FULL_DISK) == (22, False)
    assert call(package) == (22, False)
