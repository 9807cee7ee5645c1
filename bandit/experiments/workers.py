"""Runs on this machine's cores or on a Dask cluster. Both yield each record as it is finished."""

import importlib
import itertools
import os
import pickle
import threading
import time
import traceback
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import joblib
import numpy as np
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from graphopt import InputError
from graphopt.core.errors import warn

from .game import TRACES
from .kinds import PolicyRecipe
from .simulation import Scenario, rehearse, simulate
from .store.fingerprints import own_modules
from .store.folder import Record, RunKey

Finished: TypeAlias = Generator[tuple[RunKey, Record], None, None]
_PHASES = ("run", "tune")


class Task(NamedTuple):
    """A run, apart from its scenario, which may be large and is shared."""

    key: RunKey
    recipe: PolicyRecipe
    horizon: int
    seed: int


def perform(task: Task, scenario: Scenario) -> tuple[RunKey, Record]:
    """Do one run. Its draws depend on the experiment's seed, the phase and the repeat alone."""
    key, recipe, horizon, _ = task
    seed = np.random.SeedSequence(task.seed, spawn_key=(_PHASES.index(key.phase), key.repeat))
    try:
        rehearse(scenario, recipe, horizon)  # Compile off the clock.
        with threadpool_limits(1):  # BLAS rounds differently on different numbers of threads.
            outcome = simulate(scenario, recipe, horizon, seed)
        if not np.isfinite(outcome.regret).all():
            raise OverflowError("the regret is not finite; rescale the rewards")
    except (Exception, SystemExit) as error:
        return key, Record(error=_explained(error))
    traces = zip(TRACES, outcome.traces, strict=True)
    kept = {name: series.tolist() for name, series in traces if np.isfinite(series).all()}
    return key, Record(outcome.regret.tolist(), kept, outcome.seconds, None, scenario.regret)


def run_locally(tasks: list[Task], scenarios: list[Scenario], jobs: int, code: str) -> Finished:
    """Run on ``jobs`` processes. A run that kills its process fails alone.

    ``code`` stands for the user's code. Workers outlive a call, with the modules that they have
    imported, but joblib starts new ones when their initializer's arguments change.
    """
    pending = {task.key: task for task in tasks}
    while pending:
        try:
            for key, record in _in_pool(list(pending.values()), scenarios, jobs, code):
                del pending[key]
                yield key, record
        except TerminatedWorkerError:
            # Tasks start in order, so the culprit is among the first that have not finished.
            for key in list(itertools.islice(pending, jobs)):
                try:
                    yield from _in_pool([pending.pop(key)], scenarios, jobs, code)
                except TerminatedWorkerError:
                    yield key, Record(error="its process died, perhaps for lack of memory")
        except (pickle.PicklingError, BrokenExecutor) as error:
            reason = str(error.__cause__ or error).strip('"\n').splitlines()[-1]
            warn(
                f"your code cannot be sent to other processes ({reason}), so this one does the runs"
            )
            jobs = 1


def _in_pool(tasks: list[Task], scenarios: list[Scenario], jobs: int, code: str) -> Finished:
    pool = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        initializer=_start_worker,
        initargs=(os.getpid(), [module.__name__ for module in own_modules()], code),
    )
    yield from pool(joblib.delayed(perform)(task, scenarios[task.key.scenario]) for task in tasks)


def _start_worker(parent: int, modules: list[str], code: str) -> None:
    """End this worker when its parent is gone, which after `kill -9` nothing else would do.

    Import the user's modules now, as they may be edited before a run first needs them.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id.
        threading.Thread(target=watch, daemon=True).start()
    for name in modules:
        with suppress(Exception):  # A run that needs it will say why.
            importlib.import_module(name)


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
        if not client.nthreads():
            message = f"the scheduler at {address} has no workers yet, so the runs will wait"
            warn(message)
        yield client


def run_on_cluster(tasks: list[Task], scenarios: list[Scenario], client: Any) -> Finished:
    """Run on a Dask cluster, which gives a lost worker's runs to the others."""
    from distributed import KilledWorker, as_completed

    # Unlike scattered data, a task's result is made again when the worker that holds it is lost.
    shared = [client.submit(bytes, _packed(each), pure=False) for each in scenarios]
    keys = {
        client.submit(_perform_packed, _packed(t), shared[t.key.scenario], pure=False): t.key
        for t in tasks
    }
    for future in as_completed(list(keys), loop=client.loop):
        key = keys.pop(future)
        if future.cancelled():
            raise ConnectionError("the Dask scheduler went away; run again to resume")
        try:
            yield future.result()
        except KilledWorker:
            yield key, Record(error="its workers died, perhaps for lack of memory")
        except Exception as error:  # Such as a worker on which graphopt is not installed.
            yield key, Record(error=_explained(error))


def _packed(value: object) -> bytes:
    """Pickle a value with the user's modules, which a worker may lack, or hold from before an edit.

    It travels as bytes, since Dask stops a worker that cannot unpickle a task.
    """
    import cloudpickle  # type: ignore[import-untyped]  # It comes with Dask.

    with ExitStack() as stack, suppress(Exception):
        for module in own_modules():
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(value))
    try:  # A module that holds a lock, say, can still go by its name.
        return bytes(cloudpickle.dumps(value))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"your code cannot be sent to a cluster: {error}") from None


def _perform_packed(task: bytes, scenario: bytes) -> tuple[RunKey, Record]:
    return perform(pickle.loads(task), pickle.loads(scenario))


def _explained(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}"
    # A lone surrogate, as from a file's name, could not be saved.
    return f"{type(error).__name__}: {error} ({place})".encode(errors="replace").decode()
