"""Runs on a Dask cluster, which gives a lost worker's runs to the others."""

import pickle
import queue
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from graphopt import InputError
from graphopt.core.errors import warn

from .experiment import Experiment
from .store.folder import Record, RunKey
from .store.sources import versions
from .workers import Finished, failure, perform, task_for

_PATIENCE = 1.0  # Seconds without a result, after which the scheduler is asked for its workers.
_versions_here = cache(versions)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Connect to a Dask scheduler."""
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError("scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client:
        yield client


def run_on_cluster(keys: list[RunKey], plan: Experiment, client: Any) -> Finished:
    """Yield each record as it is finished."""
    from distributed import KilledWorker

    # Unlike scattered data, a task's result is made again when the worker that holds it is lost.
    shared = {
        i: client.submit(bytes, _packed(plan.scenarios[i], plan.own_modules), pure=False)
        for i in {key.scenario for key in keys}
    }
    futures = {}
    for key in keys:
        parts = _packed(task_for(key, plan), plan.own_modules), shared[key.scenario]
        futures[client.submit(_perform_packed, *parts, plan.manifest.versions, pure=False)] = key
    for future in _as_completed(list(futures), client):
        key = futures.pop(future)
        if future.cancelled():
            raise ConnectionError("the Dask scheduler went away; run again to resume")
        try:
            record = future.result()
        except KilledWorker:
            record = Record(error="its workers died, perhaps for lack of memory")
        except Exception as error:  # Such as a worker on which graphopt is not installed.
            record = failure(error)
        yield key, record


def _as_completed(futures: list[Any], client: Any) -> Iterator[Any]:
    """Yield futures as they finish, and say so each time that no worker is left to do them."""
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left, told = len(futures), False
    while left:
        try:
            future = finished.get(timeout=_PATIENCE)
        except queue.Empty:
            if client.status != "running":
                raise ConnectionError("the Dask scheduler went away; run again to resume") from None
            with suppress(OSError):  # The client has yet to notice that the scheduler is gone.
                if not told and not client.nthreads():
                    warn(f"the cluster has no workers, so {left:,} runs wait until one joins")
                    told = True
        else:
            left, told = left - 1, False
            yield future


def _packed(value: object, modules: Iterable[str]) -> bytes:
    """Pickle a value with the user's modules, which a worker may lack, or hold from before an edit.

    It travels as bytes, since Dask stops a worker that cannot unpickle a task.
    """
    import cloudpickle  # type: ignore[import-untyped]  # It comes with Dask.

    with ExitStack() as stack, suppress(Exception):
        for name in set(modules) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return bytes(cloudpickle.dumps(value))
    try:  # A module that holds a lock, say, can still go by its name.
        return bytes(cloudpickle.dumps(value))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"your code cannot be sent to a cluster: {error}") from None


def _perform_packed(task: bytes, scenario: bytes, wanted: dict[str, str]) -> Record:
    for name, version in wanted.items():  # The run will be saved under these.
        if (found := _versions_here().get(name)) != version:
            return Record(error=f"its worker has {name} {found}; install {version} there")
    return perform(pickle.loads(task), pickle.loads(scenario))[1]
