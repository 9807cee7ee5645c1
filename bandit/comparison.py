"""Run an experiment into a folder, skipping whatever that folder already holds."""

import logging
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from graphopt import InputError
from graphopt.core.files import PathLike, checked_path
from graphopt.core.scalars import integer, text

from .experiments.cluster import connected, run_on_cluster
from .experiments.experiment import Experiment, load
from .experiments.graph_bounds import graph_bounds
from .experiments.plugins import plugged_in
from .experiments.store.folder import Folder, RunKey
from .experiments.store.history import Checks, claim, latest
from .experiments.workers import Finished, run_locally
from .report.results import Results
from .report.writing import check_replaceable, checked_formats, write_report


def compare(
    experiment: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    repeats: int | None = None,
    horizon: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
    plugins: Iterable[PathLike] = (),
    figures: str | Iterable[str] | None = None,
) -> Results:
    """Run every policy in every scenario, and write the report.

    Each run is saved as it finishes. A later call does only the runs that the folder lacks, and
    tries failed ones again, so the experiment may be resumed, extended or changed. A saved run
    counts only if the same code would compute it again.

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
    formats, out = checked_formats(figures), checked_path(out, "out")
    with ExitStack() as stack:
        plugged = stack.enter_context(plugged_in(plugins))
        plan = load(experiment, plugged, repeats=repeats, horizon=horizon)
        run = partial(run_locally, plan=plan, jobs=jobs)
        if scheduler is not None:
            client = stack.enter_context(connected(text(scheduler, "scheduler")))
            run = partial(run_on_cluster, plan=plan, client=client)
        folder = _opened(out, plan, formats)
        total = len(_tuning_keys(folder))
        total += sum(plan.contenders[policy].repeats for _, policy in folder.cells())
        for done in stack.enter_context(closing(_fill(folder, plan, run))):
            if progress is not None:
                progress(done, total)
    claim(folder)  # Another comparison may have used the folder meanwhile.
    return write_report(folder.path, figures=formats)


def _opened(out: Path, plan: Experiment, formats: tuple[str, ...]) -> Folder:
    """Point the folder at the experiment, with what it knows already of the same scenarios."""
    before, folder = latest(out), Folder(out, plan.manifest)
    check_replaceable(folder, formats, is_new=before is None)
    known = {entry.key: entry for entry in before.scenarios} if before else {}
    for entry, scenario in zip(plan.manifest.scenarios, plan.scenarios, strict=True):
        if entry.key in known:
            entry.graph_bounds.update(known[entry.key].graph_bounds)
            entry.checks.update(known[entry.key].checks)
        elif scenario.graphs and (graph := scenario.graphs.fixed) is not None:
            entry.graph_bounds.update(graph_bounds(graph))
        for name, reason in entry.refusals.items():
            logging.getLogger("graphbandit").info("%r is not in %r: %s", name, entry.name, reason)
    claim(folder)
    return folder


def _fill(
    folder: Folder, plan: Experiment, run: Callable[[list[RunKey]], Finished]
) -> Generator[int, None, None]:
    """Do the runs that the folder lacks, tuning first, and yield the count of finished ones."""
    done: set[RunKey] = set()
    checks = Checks(folder)
    with closing(run(_check_keys(folder, plan.own_keys))) as finished:
        for key, record in finished:
            checks.add(key, record)
            done.add(key)
            yield len(done)
    for list_keys in (_tuning_keys, _reported_keys):
        due: dict[Path, list[RunKey]] = {}
        for key in list_keys(folder):
            if key in done or ((saved := folder.load(key)) and not saved.error):
                done.add(key)
            else:
                due.setdefault(folder.file(key), []).append(key)
        yield len(done)
        with closing(run([alike[0] for alike in due.values()])) as finished:
            for key, record in finished:
                folder.save(key, record)
                done.update(due[folder.file(key)])
                yield len(done)


def _check_keys(folder: Folder, own: set[str]) -> list[RunKey]:
    """List the first run of each setting in each scenario, where the user's code takes part."""
    scenarios, policies = folder.manifest.scenarios, folder.manifest.policies
    return [
        RunKey("tune" if len(policies[policy].keys) > 1 else "run", scenario, policy, setting, 0)
        for scenario, policy in folder.cells()
        for setting, key in enumerate(policies[policy].keys)
        if key in own or scenarios[scenario].key in own
    ]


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
