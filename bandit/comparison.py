"""Run an experiment into a folder, skipping whatever that folder already holds."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from graphopt import InputError

from .arguments import integer, text
from .experiments.experiment import Experiment, load
from .experiments.plugins import plugged_in
from .experiments.store.folder import Folder, RunKey, checked_folder
from .experiments.store.history import claim
from .experiments.workers import Finished, Task, connected, run_locally, run_on_cluster
from .report.results import Results
from .report.writing import checked_formats, write_report


def compare(
    experiment: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str],
    *,
    repeats: int | None = None,
    horizon: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
    plugins: Iterable[str | os.PathLike[str]] = (),
    figures: str | Iterable[str] | None = None,
) -> Results:
    """Run every policy in every scenario, and write the report.

    Each run is saved as it finishes. A later call does only the runs that the folder lacks, and
    tries failed ones again, so the experiment may be resumed, extended or changed.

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
    plugins
        Python files to run, whose classes and functions the experiment may name as kinds.
    figures
        The figures' formats, as in `write_report`.

    Raises
    ------
    InputError
        Before any run, if the experiment has a mistake or ``out`` holds files that are not ours.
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
    if not (progress is None or callable(progress)):
        raise InputError(f"progress must be a function of (done, total), not {progress!r:.60}")
    formats, out = checked_formats(figures), checked_folder(out)
    with ExitStack() as stack:
        plugged = stack.enter_context(plugged_in(plugins))
        plan = load(experiment, plugged, repeats=repeats, horizon=horizon)
        stack.callback(plan.keys.settle)
        run = partial(run_locally, scenarios=plan.scenarios, jobs=jobs, code=plan.keys.own_code)
        if scheduler is not None:
            client = stack.enter_context(connected(text(scheduler, "scheduler")))
            run = partial(run_on_cluster, scenarios=plan.scenarios, client=client)
        folder = claim(out, plan.manifest)
        _say_refusals(folder)
        total = len(_tuning_keys(folder))
        total += sum(plan.contenders[policy].repeats for _, policy in folder.cells())
        for done in stack.enter_context(closing(_fill(folder, plan, run))):
            if progress is not None:
                progress(done, total)
    if Folder(out).manifest != folder.manifest:  # Another comparison has used the folder meanwhile.
        claim(out, plan.manifest)
    return write_report(folder.path, figures=formats)


def _say_refusals(folder: Folder) -> None:
    for scenario in folder.manifest.scenarios:
        for name, reason in scenario.refusals.items():
            logging.getLogger("graphbandit").info(
                "%r is left out of %r: %s", name, scenario.name, reason
            )


def _fill(
    folder: Folder, plan: Experiment, run: Callable[[list[Task]], Finished]
) -> Generator[int, None, None]:
    """Do the runs that the folder lacks, tuning first, and yield the count of finished ones."""
    done = 0
    for list_keys in (_tuning_keys, _reported_keys):
        due: dict[Path, list[RunKey]] = {}
        for key in list_keys(folder):
            if (saved := folder.load(key)) and not saved.error:
                done += 1
            else:
                due.setdefault(folder.file(key), []).append(key)
        yield done
        with closing(run([_task(plan, alike[0]) for alike in due.values()])) as finished:
            for key, record in finished:
                folder.save(key, record)
                done += len(due[folder.file(key)])
                yield done


def _tuning_keys(folder: Folder) -> list[RunKey]:
    return [
        key
        for scenario, policy in folder.cells()
        for setting in range(len(folder.manifest.policies[policy].settings))
        for key in folder.keys("tune", scenario, policy, setting)
    ]


def _reported_keys(folder: Folder) -> list[RunKey]:
    """List the runs that are reported, repeat by repeat, so that an early stop leaves pairs."""
    keys = [
        key
        for cell in folder.cells()
        if (setting := folder.chosen(*cell)) is not None
        for key in folder.keys("run", *cell, setting)
    ]
    return sorted(keys, key=lambda key: key.repeat)


def _task(plan: Experiment, key: RunKey) -> Task:
    setup, settings = plan.setups[key.scenario], plan.contenders[key.policy].settings
    recipe = setup.completed(list(settings.values())[key.setting])
    return Task(key, recipe, setup.horizon, plan.seed)
