"""One run, and many on this machine's cores. Each record is yielded as it is finished."""

import importlib
import itertools
import os
import pickle
import threading
import time
import traceback
from collections.abc import Generator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import joblib
import numpy as np
from joblib.externals.loky.process_executor import TerminatedWorkerError

from graphopt.compiled.events import announce, on_compile
from graphopt.compiled.jit import always_compile
from graphopt.core.errors import warn
from graphopt.core.process import one_blas_thread

from .experiment import Experiment
from .game import TRACES
from .kinds import PolicyRecipe
from .simulation import Scenario, rehearse, simulate
from .store.folder import Record, RunKey
from .store.sources import file_digest

Finished: TypeAlias = Generator[tuple[RunKey, Record], None, None]
_PHASES = ("run", "tune")
_edited: list[str] = []  # In a worker, the user's modules that are not those of the keys.
_worker_life = ExitStack()  # It is never closed.


class Task(NamedTuple):
    """A run, apart from its scenario, which may be large and is shared."""

    key: RunKey
    recipe: PolicyRecipe
    horizon: int
    seed: int


def task_for(key: RunKey, plan: Experiment) -> Task:
    setup, settings = plan.setups[key.scenario], plan.contenders[key.policy].settings
    recipe = setup.completed(list(settings.values())[key.setting])
    return Task(key, recipe, setup.horizon, plan.seed)


def perform(task: Task, scenario: Scenario) -> tuple[RunKey, Record]:
    """Do one run. Its draws depend on the experiment's seed, the phase and the repeat alone."""
    key, recipe, horizon, _ = task
    if _edited:
        return key, Record(error=f"the module {_edited[0]} was edited as the runs began")
    seed = np.random.SeedSequence(task.seed, spawn_key=(_PHASES.index(key.phase), key.repeat))
    always_compile()  # Kernels round differently as plain Python.
    try:
        with one_blas_thread:  # BLAS rounds differently on different numbers of threads.
            rehearse(scenario, recipe, horizon)  # So that first imports are not timed.
            outcome = simulate(scenario, recipe, horizon, seed)
        if not np.isfinite(outcome.regret).all():
            raise OverflowError("the regret is not finite; rescale the rewards")
    except (Exception, SystemExit) as error:
        return key, failure(error)
    traces = zip(TRACES, outcome.traces, strict=True)
    kept = {name: series.tolist() for name, series in traces if np.isfinite(series).all()}
    return key, Record(outcome.regret.tolist(), kept, outcome.seconds)


def failure(error: BaseException) -> Record:
    """Return the record of a run that raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}"
    message = f"{type(error).__name__}: {error} ({place})"
    # A lone surrogate, as from a file's name, could not be saved.
    return Record(error=message.encode(errors="replace").decode())


def run_locally(keys: list[RunKey], plan: Experiment, jobs: int) -> Finished:
    """Run on ``jobs`` processes. A run that kills its process fails alone."""
    pending = dict.fromkeys(keys)
    while pending and jobs > 1:
        try:
            for key, record in _in_pool(list(pending), plan, jobs):
                del pending[key]
                yield key, record
        except TerminatedWorkerError:
            # Tasks start in order, so the culprit is among the first that have not finished.
            for key in list(itertools.islice(pending, jobs)):
                del pending[key]
                try:
                    yield from _in_pool([key], plan, jobs)
                except TerminatedWorkerError:
                    yield key, Record(error="its process died, perhaps for lack of memory")
        except (pickle.PicklingError, BrokenExecutor) as error:
            reason = str(error.__cause__ or error).strip('"\n').splitlines()[-1]
            warn(f"your code cannot be sent to other processes ({reason}), so this one runs it")
            break
    for key in pending:
        yield perform(task_for(key, plan), plan.scenarios[key.scenario])


def _in_pool(keys: list[RunKey], plan: Experiment, jobs: int) -> Finished:
    # Workers outlive a call, with their imports, but new ones start when `initargs` change.
    pool = joblib.Parallel(
        jobs,
        backend="loky",  # This and the next three overrule the caller's `parallel_config`.
        prefer=None,
        require=None,
        verbose=0,
        return_as="generator_unordered",
        batch_size=1,
        initializer=_start_worker,
        initargs=(os.getpid(), plan.own_modules, _compile_relay()),
    )
    yield from pool(
        joblib.delayed(perform)(task_for(key, plan), plan.scenarios[key.scenario]) for key in keys
    )


@cache
def _compile_relay() -> Any:
    """Return a pipe by which a worker tells this process's listeners that it is compiling."""
    reader, writer = Pipe(duplex=False)

    def relay() -> None:
        with suppress(EOFError):
            while True:
                announce(reader.recv())

    threading.Thread(target=relay, daemon=True).start()
    return writer


def _start_worker(parent: int, modules: dict[str, str], relay: Any) -> None:
    """End this worker when its parent is gone, which after `kill -9` nothing else would do.

    Import the user's modules now, as they may be edited before a run first needs them.
    """
    _worker_life.enter_context(on_compile(relay.send))

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id.
        threading.Thread(target=watch, daemon=True).start()
    for name, digest in modules.items():
        with suppress(Exception):  # A run that needs it will say why.
            if file_digest(Path(str(importlib.import_module(name).__file__))) != digest:
                _edited.append(name)
