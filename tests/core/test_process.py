"""Calls that overlap leave the process as they found it."""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphopt.core.process import warnings_muted


def test_warnings_are_muted_only_on_this_thread_and_only_as_asked():
    with warnings_muted(FutureWarning), ThreadPoolExecutor(1) as pool:
        warnings.warn("muted", FutureWarning, stacklevel=1)
        with pytest.raises(UserWarning):
            warnings.warn("another category", UserWarning, stacklevel=1)
        with pytest.raises(FutureWarning):
            pool.submit(warnings.warn, "another thread", FutureWarning).result()


def test_mutes_that_overlap_leave_the_filters_as_they_were():
    before, first, second = list(warnings.filters), warnings_muted(), warnings_muted()
    with ThreadPoolExecutor(1) as pool:
        first.__enter__()
        pool.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        pool.submit(warnings.warn, "still muted").result()
        pool.submit(second.__exit__, None, None, None).result()
    assert warnings.filters == before


def test_the_last_caller_to_leave_gives_blas_its_threads_back():
    code = """
from concurrent.futures import ThreadPoolExecutor
import scipy.linalg
from threadpoolctl import threadpool_info
from graphopt.core.process import one_blas_thread as limit

threads = lambda: {pool["num_threads"] for pool in threadpool_info()}
before = threads()
with ThreadPoolExecutor(1) as first:
    first.submit(limit.__enter__).result()
    with limit:
        first.submit(limit.__exit__, None, None, None).result()
        assert threads() == {1}
    assert threads() == before
"""
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", code], env=variables, check=True)
