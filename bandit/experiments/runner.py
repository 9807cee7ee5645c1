"""Run an experiment into a folder, skipping whatever that folder already holds."""

import os
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import joblib

from graphopt import InputError

from ..arguments import integer, text
from ..report.results import Results, reported_keys, tuning_keys
from ..report.writing import write_report
from .experiment import Experiment, load
from .folder import FORMAT_VERSION, Folder, Manifest, PolicyEntry, RunKey, claim, versions
from .simulation import checkpoints
from .workers import Finished, Task, connected, run_locally, run_on_cluster


def compare(
    experiment: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str],
    *,
    repeats: int | None = None,
    horizon: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Results:
    """Run every policy in every scenario, and write the report.

    Each run is saved as it finishes. The same call resumes, and tries failed runs again.

    Parameters
    ----------
    experiment
        A built-in experiment's name, a TOML file, or a mapping with such a file's keys, in which
        any ``kind`` may be a class or function of your own.
    out
        The output folder.
    repeats, horizon
        Override the experiment's own.
    jobs
        The number of processes, by default one for each core. Results do not depend on it.
    scheduler
        The address of a Dask scheduler, whose workers then do the runs.
    progress
        Called with the number of runs that are finished, and their total.

    Raises
    ------
    InputError
        Before any run, if the experiment has a mistake or ``out`` holds a different one.
        A run that fails raises nothing: it is listed in the result's ``failures``.

    Examples
    --------
    >>> import tempfile
    >>> scenario = {"environment": "needle", "graph": "star"}
    >>> experiment = {"horizon": 50, "scenario": [scenario], "policy": [{"kind": "uniform"}]}
    >>> with tempfile.TemporaryDirectory() as out:
    ...     row, = compare(experiment, out, repeats=2, jobs=1).summary
    >>> row["policy"], round(row["regret_mean"])
    ('uniform', 10)
    """
    if jobs is not None and scheduler is not None:
        raise InputError("give jobs or scheduler, not both: a cluster decides its own workers")
    jobs = joblib.cpu_count() if jobs is None else integer(jobs, "jobs", 1, 1024)
    plan = load(experiment, repeats=repeats, horizon=horizon)
    with ExitStack() as stack:
        run = partial(run_locally, scenarios=plan.scenarios, jobs=jobs)
        if scheduler is not None:
            client = stack.enter_context(connected(text(scheduler, "scheduler")))
            run = partial(run_on_cluster, scenarios=plan.scenarios, client=client)
        folder = claim(out, _manifest(plan))
        total = len(tuning_keys(folder))
        total += len(plan.scenarios) * sum(contender.repeats for contender in plan.contenders)
        for done in stack.enter_context(closing(_fill(folder, plan, run))):
            if progress is not None:
                progress(done, total)
    return write_report(folder.path)


def _fill(
    folder: Folder, plan: Experiment, run: Callable[[list[Task]], Finished]
) -> Generator[int, None, None]:
    """Do the runs that the folder lacks, tuning first, and yield the count of finished ones."""
    done = 0
    for list_keys in (tuning_keys, reported_keys):
        keys = list_keys(folder)
        tasks = [_task(plan, key) for key in keys if not (old := folder.load(key)) or old.error]
        done += len(keys) - len(tasks)
        yield done
        with closing(run(tasks)) as finished:
            for key, record in finished:
                folder.save(key, record)
                done += 1
                yield done


def _task(plan: Experiment, key: RunKey) -> Task:
    recipe = list(plan.contenders[key.policy].settings.values())[key.setting]
    return Task(key, recipe, plan.document.horizon, plan.document.seed)


def _manifest(plan: Experiment) -> Manifest:
    return Manifest(
        format_version=FORMAT_VERSION,
        versions=versions(),
        experiment=plan.definition,
        files=plan.files,
        scenarios=[scenario.name for scenario in plan.scenarios],
        policies=[PolicyEntry(c.name, c.repeats, list(c.settings)) for c in plan.contenders],
        tuning_repeats=plan.document.tuning_repeats,
        checkpoints=checkpoints(plan.document.horizon).tolist(),
    )
