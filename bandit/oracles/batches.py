"""The checks that every built-in oracle makes on a batch of rounds.

Columns with names are matched to those of the first frame that the oracle learnt from. The names
0, 1, 2, ... are positions, in whatever order they come.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from graphopt import InputError
from graphopt.core.array_checks import check_finite, checked_mask, real_array
from graphopt.core.names import Names, aligned, are_placeholders, is_series, match, names_in, order
from graphopt.core.scalars import real
from graphopt.core.sparse_checks import rebuilt

from ..arguments import checked_sources
from ..arrays import EVERY, Among, Floats, Integers, Mask
from .oracle import Oracle

Copied = TypeVar("Copied", bound=Oracle)

_FLOAT, _BOOL = np.dtype(np.float64), np.dtype(np.bool_)


class CheckedOracle(ABC):
    """An oracle whose own methods get only checked arrays.

    Attributes
    ----------
    feature_names, action_names
        The columns of the first frames of contexts and of rewards, be they given or predicted.
    """

    actions: int
    context_shape: tuple[int, ...] | None
    log_size: float
    feature_names: Names | None = None
    action_names: Names | None = None
    _trusting = False  # See trusting_copy.

    def update(
        self, contexts: ArrayLike, rewards: ArrayLike, seen: ArrayLike | None = None
    ) -> None:
        """Take in n rounds. A refused call changes nothing.

        Parameters
        ----------
        contexts
            n stacked contexts.
        rewards
            n x K. What is not seen is ignored, and may be NaN. One column will do if no round
            has several actions seen.
        seen
            n x K, of booleans or of 0 and 1. By default, the rewards that are not missing.
        """
        if self._trusting:
            self._learn(contexts, rewards, seen)  # type: ignore[arg-type]
            return
        if type(contexts) is type(rewards) is type(seen) is np.ndarray:  # There are no names.
            rounds = self._rounds(contexts)
            self._learn(rounds, *self._feedback(rounds, rewards, seen))
            return
        if seen is None and sparse.issparse(rewards):
            raise InputError("rewards is sparse, so give seen, to tell a reward of 0 from none")
        contexts, rewards, seen = _rows_aligned(contexts=contexts, rewards=rewards, seen=seen)
        features = self.feature_names or own_names(contexts)
        size = self.actions
        actions = self.action_names or own_names(rewards, size) or own_names(seen, size)
        rounds = self._rounds(contexts)
        rewards = ordered(rewards, "rewards", actions if len(names_in(rewards)) > 1 else None)
        if seen is None and rewards.shape[1:] != (size,) and size > 1:
            raise InputError(
                f"rewards has shape {rewards.shape}, but needs a column for each of {size} "
                "actions, or else seen, to say whose they are"
            )
        seen = ~np.isnan(rewards) if seen is None else ordered(seen, "seen", actions)
        earlier = self.feature_names, self.action_names
        self.feature_names, self.action_names = features, actions  # `_rewards_from` follows them.
        try:
            self._learn(rounds, *self._feedback(rounds, rewards, seen))
        except BaseException:
            self.feature_names, self.action_names = earlier
            raise

    def predict(self, contexts: ArrayLike) -> Floats:
        """Return the n x K rewards under the best fit so far, or the K of one bare context."""
        if self._trusting:
            return self._predict(contexts)  # type: ignore[arg-type]
        array, shape = ordered(contexts, "contexts", self.feature_names), self.context_shape
        if shape and array.shape[1:] != shape and array.shape[-len(shape) :] == shape:
            fit = self._predict(self._rounds(array.reshape(-1, *shape)))
            return fit.reshape(*array.shape[: -len(shape)], self.actions)
        return self._predict(self._rounds(array))

    @abstractmethod
    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        """Take in rounds whose unseen rewards are 0. Refuse them, if at all, before any change."""

    @abstractmethod
    def _predict(self, contexts: Floats) -> Floats:
        """Return the n x K rewards."""

    def _rounds(self, contexts: Any) -> Floats:
        """Return n stacked contexts, as finite floats."""
        array: NDArray[Any] = contexts
        if self._trusting:
            return array
        shape = self.context_shape
        if type(array) is not np.ndarray or array.dtype is not _FLOAT:
            array = ordered(contexts, "contexts", self.feature_names)
            # Whole numbers stay whole for the user's own functions, which may index with them.
            array = array.astype(np.int64 if array.dtype.kind in "iu" and not shape else _FLOAT)
        if array.shape[1:] != shape and (shape or array.ndim == 0):
            wanted = " x ".join(map(str, ("n", *(shape or ["d"]))))
            raise InputError(f"contexts must be {wanted} for n rounds, but has shape {array.shape}")
        if not np.vdot(array, array) < math.inf:  # One fast pass, which NaN fails too.
            self._check_unusual(array)
        return array

    def _round(self, context: Any, among: Among = EVERY) -> Floats:
        """Check the arguments of ``belief``, and return the context as a stack of one."""
        if not self._trusting:
            if among is not EVERY and not _picks_some(among, self.actions):
                raise InputError(f"among must pick some of {self.actions} actions: {among!r:.60}")
            context = ordered(context, "context", self.feature_names)
        return self._rounds(context[None])

    def _check_unusual(self, contexts: Floats) -> None:
        """Judge contexts that hold NaN, infinity or huge numbers."""
        check_finite(contexts, "contexts")

    def _feedback(self, contexts: Floats, rewards: Any, seen: Any) -> tuple[Floats, Mask]:
        shape = len(contexts), self.actions
        if seen.shape != shape or seen.dtype is not _BOOL:
            seen = checked_mask(
                seen[:, None] if seen.ndim == 1 == self.actions else seen, shape, "seen"
            )
        if rewards.shape != shape or rewards.dtype is not _FLOAT:
            rewards = _reward_table(rewards, seen)
        rewards = np.where(seen, rewards, 0.0)
        check_finite(rewards, "the table of rewards that are seen")
        return rewards, seen

    def _rewards_from(self, values: Any, subject: str, n: int) -> Floats:
        """Check the rewards that the user's function gave. A frame's columns name the actions."""
        if type(values) is np.ndarray:
            return returned(values, subject, (n, self.actions)).copy()
        names = self.action_names or own_names(values)
        rewards = returned(ordered(values, subject, names), subject, (n, self.actions)).copy()
        self.action_names = names
        return rewards

    def _reindex(self, sources: ArrayLike) -> Integers:
        """Check the argument of ``reindexed``, and give this copy of an oracle its new actions."""
        array = checked_sources(sources, self.actions, -1)
        names, self.actions = self.action_names, array.size
        self.action_names = tuple(names[i] for i in array) if names and array.min() >= 0 else None
        return array


def trusting_copy(oracle: Copied) -> Copied:
    """Copy an oracle for a caller that checks all it passes, and has zeroed the unseen rewards.

    Checking twice would double a finite class's time. A user's subclass goes on checking.
    """
    twin = oracle.copy()
    if isinstance(twin, CheckedOracle) and type(twin).__module__.startswith("graphbandit."):
        twin._trusting = True
    return twin


def returned(values: Any, subject: str, shape: tuple[int, ...]) -> Floats:
    """Check what the user's own function or model gave for ``shape[0]`` contexts."""
    array = ordered(values, subject, None).astype(_FLOAT, copy=False)
    if array.shape != shape:
        raise InputError(
            f"{subject} has shape {array.shape} for {shape[0]} stacked contexts; "
            f"it must return {shape}"
        )
    check_finite(array, subject)
    return array


def radius(beta: float) -> float:
    """Check the squared radius of a set of plausible functions. It may be infinite."""
    return beta if isinstance(beta, float) and beta >= 0.0 else real(beta, "beta", 0)


def noise_level(noise: float, rng: np.random.Generator) -> float:
    """Check the arguments of a draw from the posterior."""
    if not hasattr(rng, "standard_normal"):
        raise InputError(f"rng must be a numpy Generator, not {rng!r:.60}")
    return noise if type(noise) is float and 0.0 <= noise < math.inf else real(noise, "noise", 0)


def _numbers(values: Any, name: str) -> NDArray[Any]:
    """Return an array of any real dtype, with NaN for what is masked or missing."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(object), np.nan)
    return real_array(rebuilt(values, name).toarray() if sparse.issparse(values) else values, name)


def ordered(values: Any, name: str, known: Names | None) -> NDArray[Any]:
    """Return an array whose columns are in the order of the ``known`` names."""
    if type(values) is np.ndarray or not (names := names_in(values)):
        return _numbers(values, name)
    if isinstance(values, list | tuple) and not hasattr(values, "_fields"):  # Each row has names.
        return _numbers([ordered(row, name, known or names) for row in values], name)
    if isinstance(values, Mapping):
        array = np.moveaxis(_numbers(list(values.values()), name), 0, -1)  # Of columns.
    else:
        array = _numbers(values, name)
    if names == known:
        return array
    if (found := match(names, range(len(names)))) is not None:
        return array[..., found]
    if known:
        return array[..., order(names, known, f"the names in {name}", "the earlier ones")]
    return array


def own_names(values: Any, size: int | None = None) -> Names | None:
    """The names to keep, if there are ``size``. One column for all actions names none of them."""
    names = names_in(values)
    if size not in (None, len(names)):
        return None
    return None if are_placeholders(names) or match(names, range(len(names))) else names


def _rows_aligned(**tables: Any) -> list[Any]:
    """Put the rows of pandas objects in the order of the first one's index."""
    first = next((table for table in tables.values() if hasattr(table, "iloc")), None)
    matched = (aligned(table, first, name) for name, table in tables.items())
    return [table.to_frame(0) if is_series(table) else table for table in matched]  # Columns.


def _picks_some(among: Among, size: int) -> bool:
    try:
        picked = np.arange(size)[among]
    except (IndexError, TypeError, ValueError):
        return False
    return picked.ndim == 1 and picked.size > 0


def _reward_table(rewards: NDArray[Any], seen: Mask) -> Floats:
    """Take n x K rewards, or one for each round in which at most one action is seen."""
    table, (n, size) = _numbers(rewards, "rewards").astype(_FLOAT), seen.shape
    if table.shape == seen.shape:
        return table
    if table.shape not in ((n, 1), (n,)):
        raise InputError(
            f"rewards has shape {table.shape}, but {n} contexts and {size} actions "
            f"need {seen.shape}"
        )
    if (several := seen.sum(axis=1) > 1).any():
        raise InputError(
            f"rewards has one column, but several actions are seen in row {several.argmax()}; "
            f"give each its own reward, in shape {seen.shape}"
        )
    return table.reshape(n, 1)
