"""Hypothesis profiles. Choose the long one with `pytest --hypothesis-profile=long`."""

import signal

import pytest
from hypothesis import HealthCheck, settings

from graphopt.compiled.jit import always_compile

always_compile()  # Otherwise the clock would decide what a test runs. tests/compiled runs Python.

# No deadline: the first example may have to wait for the compiler.
COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **COMMON)
settings.register_profile("long", max_examples=5000, derandomize=False, print_blob=True, **COMMON)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _ctrl_c_raises():
    """A job in the background ignores SIGINT, and some old libraries keep it for themselves."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
