"""Environments that replay a table: scikit-learn's digits, or the user's own CSV."""

import json
import logging
import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import graphopt
from graphopt import InputError
from graphopt.core.process import one_blas_thread
from graphopt.core.scalars import choice, flag, integer, listed, text

from ..arguments import MAX_ACTIONS, check_model_size, located
from ..arrays import Floats, Integers
from ..oracles.estimators import sklearn_module
from .environment import Instance, Rounds

# What pandas and readr call a column that had no name, and the usual names of a row's number.
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)*|\.\.\.\d+")
_ROW_NUMBERS = re.compile(r"index|level_0|__index_level_0__|id|row(_?(id|names?|nr))?", re.I)


class Dataset:
    """Rows of features and rewards, replayed in shuffled passes.

    A row's rewards are also its means, so regret is counted against the row's best action.
    """

    def __init__(
        self, features: Floats, rewards: Floats, labels: Sequence[str], reuse_rows: bool
    ) -> None:
        self.actions = len(labels)
        self.labels = tuple(labels)
        self._rows = len(features)
        self.reward_limits = float(rewards.min()), float(rewards.max())
        self._contexts = np.c_[features, np.ones(self._rows)]
        self._rewards = rewards
        self._reuse_rows = flag(reuse_rows, "reuse_rows")

    def check_horizon(self, horizon: int) -> None:
        """Refuse a second pass unless it is meant, as it rewards learning the rows by heart."""
        if horizon > self._rows and not self._reuse_rows:
            raise InputError(
                f"the table has {self._rows:,} rows for {horizon:,} rounds, so a policy could "
                f"learn them by heart; set horizon = {self._rows}, or add reuse_rows = true"
            )

    def instance(self, rng: np.random.Generator) -> Instance:
        queue: Integers = np.empty(0, dtype=np.intp)

        def draw(n: int) -> Rounds:
            nonlocal queue
            while queue.size < n:
                queue = np.concatenate([queue, rng.permutation(self._rows)])
            rows, queue = queue[:n], queue[n:]
            return Rounds(self._contexts[rows], self._rewards[rows], self._rewards[rows])

        return Instance(draw, self._contexts.shape[1])


def digits(components: int = 30, reuse_rows: bool = False) -> Dataset:
    """Name the digit in an 8 x 8 image, from its principal components. Regret counts mistakes."""
    pixels, classes = sklearn_module("datasets").load_digits(return_X_y=True)
    centred = (pixels - pixels.mean(axis=0)) / 16
    count = integer(components, "components", 1, 64)
    with one_blas_thread:  # BLAS rounds differently on different numbers of threads.
        features = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:count].T / 3
    return Dataset(features, np.eye(10)[classes], list("0123456789"), reuse_rows)


def from_csv(
    path: Path,
    label: str | None = None,
    rewards: list[str] | None = None,
    features: list[str] | None = None,
    standardize: bool = True,
    reuse_rows: bool = False,
    header: bool | None = None,
    totals: bool | None = None,
    exact_names: bool | None = None,
) -> Dataset:
    """Read features with either a ``label`` column or a column of ``rewards`` for each action."""
    if (label is None) == (rewards is None):
        raise InputError('give either label = "column" or rewards = ["column", ...]')
    table = graphopt.read_table(path, header=header, totals=totals)
    with located(str(path)):
        targets = _columns([label] if rewards is None else rewards, "rewards", table.columns)
        others = [c for c in table.columns if c not in targets and not _UNNAMED.fullmatch(c)]
        inputs = others if features is None else _columns(features, "features", table.columns)
        if leaked := set(inputs) & set(targets):
            raise InputError(f"column {min(leaked)!r} holds rewards, so it cannot be a feature")
    if rewards is None:
        names, payoffs = _one_hot(table.text(targets[0]), f"{path}: column {label!r}", exact_names)
    else:
        names, payoffs = targets, table.numbers(targets)
    integer(len(names), f"{path}: the number of actions", 2, MAX_ACTIONS)
    try:
        values = table.numbers(inputs) if inputs else np.empty((len(table), 0))
    except InputError as error:
        raise InputError(f"{error}. To leave a column out, list the others in features") from None
    if features is None:
        _refuse_row_numbers(path, inputs, values)
    logging.getLogger("graphbandit").info(
        "In %s, the features are %s; the actions are %s", path, listed(inputs), listed(names)
    )
    if flag(standardize, "standardize"):
        values = _standardized(values)
    return Dataset(values, payoffs, names, reuse_rows)


def _refuse_row_numbers(path: Path, names: list[str], values: Floats) -> None:
    """In a sorted table, the rows' numbers would give the best action away."""
    for name, column in zip(names, values.T, strict=True):
        distinct = np.unique(column[column % 1 == 0]).size
        if _ROW_NUMBERS.fullmatch(name) and distinct == len(column) > 2:
            others = json.dumps([other for other in names if other != name], ensure_ascii=False)
            raise InputError(
                f"{path}: column {name!r} may only number the rows. List the features, with or "
                f"without it: features = {others}"
            )


def _columns(names: object, key: str, present: Sequence[str]) -> list[str]:
    if not isinstance(names, list):
        raise InputError(f'{key} must be a list of columns such as ["a", "b"], not {names!r:.60}')
    found = [_column(text(name, "a column's name"), present) for name in names]
    if len(set(found)) < len(found):
        raise InputError(f"{key} names {max(found, key=found.count)!r} twice")
    return found


def _column(name: str, present: Sequence[str]) -> str:
    alike = [column for column in present if _folded(column) == _folded(name)]
    return alike[0] if len(alike) == 1 else choice(name, "column", present)


def _folded(name: str) -> str:
    """Drop the differences that come of typing a name twice."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def _one_hot(cells: list[str], subject: str, exact: bool | None) -> tuple[list[str], Floats]:
    """Make an action of each class, in numeric order if all are numbers."""
    names = sorted(set(cells))
    if len(names) > MAX_ACTIONS:
        raise InputError(f"{subject} has {len(names):,} classes, and the limit is {MAX_ACTIONS:,}")
    check_model_size(len(cells) * len(names), f"{subject}: rows x classes")
    try:
        values: dict[str, Any] = {name: float(name) for name in names}
    except ValueError:
        values = {name: _folded(name) for name in names}
    spelling: dict[Any, str] = {}
    for name, value in values.items():
        if isinstance(value, float) and math.isnan(value):
            raise InputError(f"{subject} has {name!r} among its classes; drop or label those rows")
        if spelling.setdefault(value, name) != name and exact is None:
            raise InputError(
                f"{subject} has both {spelling[value]!r} and {name!r}; add exact_names = true if "
                "they are two classes, or exact_names = false if they are one"
            )
    if exact is not None and not flag(exact, "exact_names"):
        cells = [spelling[values[cell]] for cell in cells]
    classes = sorted(set(cells), key=lambda name: (values[name], name))
    position = {name: i for i, name in enumerate(classes)}
    chosen = [position[cell] for cell in cells]
    return classes, np.equal.outer(chosen, range(len(classes))).astype(np.float64)


def _standardized(values: Floats) -> Floats:
    # Dividing by the largest entry first keeps the squares finite, and makes constants exact.
    scaled = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    spread = scaled.std(axis=0)
    result: Floats = (scaled - scaled.mean(axis=0)) / np.where(spread > 0, spread, 1.0)
    return result
