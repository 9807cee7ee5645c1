"""Hypothesis profiles. Choose the long one with `pytest --hypothesis-profile=long`."""

import signal

from hypothesis import HealthCheck, settings

# No deadline: the first example may have to wait for the compiler.
COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **COMMON)
settings.register_profile("long", max_examples=5000, derandomize=False, print_blob=True, **COMMON)
settings.load_profile("quick")

# A job in the background inherits an ignored SIGINT, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
