"""Calls that overlap leave the process as they found it."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from graphopt.core.process import one_blas_thread, warnings_muted


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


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
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert 1 in blas_threads()
        assert blas_threads() == before
