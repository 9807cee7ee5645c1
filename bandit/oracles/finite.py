"""Least squares over a finite class of reward functions."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from graphopt import InputError
from graphopt.core.array_checks import finite_array
from graphopt.core.scalars import integer

from ..arrays import CACHE_SIZE, EVERY, Among, Floats, Integers, Mask
from .batches import CheckedOracle, noise_level, radius
from .beliefs import Belief, finite_belief, plausible

_MAX_CANCELLATION = 1e6  # Past this, expanding the squared error would cost too many digits.


class FiniteClass(CheckedOracle):
    """The oracle that keeps the squared loss of every function in a list.

    Ties in the loss go to the earlier function, until a policy calls `break_ties`.

    Parameters
    ----------
    functions
        Each maps n stacked contexts to an n x K array of mean rewards.
    actions
        The number of actions, K.

    Examples
    --------
    >>> oracle = FiniteClass([lambda x: x * [1, 0], lambda x: x * [0, 1]], actions=2)
    >>> oracle.update(np.array([[2.0]]), np.array([[0.0, 1.9]]), np.array([[False, True]]))
    >>> oracle.predict(np.array([[3.0]]))
    array([[0., 3.]])
    """

    def __init__(self, functions: Sequence[Callable[[Floats], ArrayLike]], actions: int) -> None:
        if not (isinstance(functions, Sequence) and functions and all(map(callable, functions))):
            raise InputError(f"functions must be a list of callables, not {functions!r:.60}")
        self._functions = tuple(functions)
        self._start(len(functions), integer(actions, "actions"), None)

    def _start(self, size: int, actions: int, shape: tuple[int, ...] | None) -> None:
        self.actions = actions
        self.context_shape = shape
        self.log_size = math.log(size)
        self._losses: Floats = np.zeros(size)  # Replaced, never written to.
        self._count, self._squares = 0, 0.0  # The rewards seen, and the sum of their squares.
        self._ranking: Integers | None = None  # The order in which functions win ties.
        self._survivors: tuple[float, Integers] | None = None  # For the latest beta.

    def break_ties(self, rng: np.random.Generator) -> None:
        """Let equal losses go by a random order of the functions from here on."""
        self._ranking = rng.permutation(self._losses.size)

    def candidates(self, contexts: ArrayLike, beta: float) -> Mask:
        """Mark each action that is best under a function within ``beta`` of the least loss."""
        contexts, beta = self._rounds(contexts), radius(beta)
        if self._survivors is None or self._survivors[0] != beta:
            self._survivors = beta, np.flatnonzero(self._losses <= self._losses.min() + beta)
        survivors = self._survivors[1]
        if survivors.size == 1:
            fit = self._value(contexts, survivors[0])
            return np.asarray(fit == fit.max(axis=1, keepdims=True))
        best = np.zeros((self.actions, len(contexts)), dtype=np.bool_)
        for values in self._in_groups(contexts, survivors):
            best |= (values == values.max(axis=1, keepdims=True)).any(axis=0)
        return np.ascontiguousarray(best.T)

    def sample(self, contexts: ArrayLike, noise: float, rng: np.random.Generator) -> Floats:
        """Draw a function for each context from the posterior of a uniform prior."""
        contexts, spread = self._rounds(contexts), 2 * noise_level(noise, rng) ** 2
        excess = self._losses - self._losses.min()
        mass = (np.exp(excess / -spread) if spread else excess == 0).cumsum()
        drawn = mass.searchsorted(rng.random(len(contexts)) * mass[-1], side="right")
        rewards = np.empty((len(contexts), self.actions))
        for i, which in enumerate(drawn.tolist()):
            rewards[i] = self._value(contexts[i : i + 1], which)[0]
        return rewards

    def belief(self, context: ArrayLike, among: Among = EVERY) -> Belief:
        """Say what is believed of some actions in one context, under a uniform prior."""
        which, weights = plausible(self._losses, self._count, self._squares)
        values = self._values(self._round(context, among), which)
        return finite_belief(values[:, among, 0], weights)

    def copy(self) -> Self:
        """Return an oracle with the same functions and its own losses."""
        return copy.copy(self)

    def cleared(self) -> Self:
        """Return an oracle with the same functions and no data."""
        twin = self.copy()
        twin._losses, twin._survivors = np.zeros(self._losses.size), None
        twin._count, twin._squares = 0, 0.0
        return twin

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        self._losses = self._losses + self._errors(contexts, rewards, seen)
        self._count += int(np.count_nonzero(seen))
        self._squares += float(np.vdot(rewards, rewards))
        self._survivors = None

    def _predict(self, contexts: Floats) -> Floats:
        if self._ranking is None:
            return self._value(contexts, int(self._losses.argmin()))
        return self._value(contexts, self._ranking.item(self._losses[self._ranking].argmin()))

    def _value(self, contexts: Floats, which: int) -> Floats:
        values = self._functions[which](contexts)
        return self._rewards_from(values, f"functions[{which}]'s result", len(contexts))

    def _values(self, contexts: Floats, which: Integers) -> Floats:
        """Return functions x K x n rewards. With rounds last, a maximum over K is vectorised."""
        return np.stack([self._value(contexts, j).T for j in which])

    def _in_groups(self, contexts: Floats, which: Integers) -> Iterator[Floats]:
        step = max(1, CACHE_SIZE // max(1, len(contexts) * self.actions))
        for start in range(0, which.size, step):
            yield self._values(contexts, which[start : start + step])

    def _errors(self, contexts: Floats, rewards: Floats, seen: Mask) -> Floats:
        groups = self._in_groups(contexts, np.arange(self._losses.size))
        observed = rewards.T[seen.T]
        return np.concatenate([((v[:, seen.T] - observed) ** 2).sum(axis=1) for v in groups])


class FiniteLinearClass(FiniteClass):
    """A finite class of functions ``f_j(x, a) = weights[j, a] @ x``, evaluated together.

    Parameters
    ----------
    weights
        Functions x actions x features. With one-hot contexts, any table of rewards has this form.

    Examples
    --------
    >>> oracle = FiniteLinearClass([[[1], [0], [0]], [[0], [1], [0]]])
    >>> oracle.candidates(np.array([[1.0]]), beta=1.0)
    array([[ True,  True, False]])
    """

    def __init__(self, weights: ArrayLike) -> None:
        array = finite_array(weights, "weights")
        if array.ndim != 3 or array.size == 0:
            raise InputError(f"weights must be functions x actions x features, not {array.shape}")
        size, actions, dimension = array.shape
        self._by_function = np.ascontiguousarray(array)
        self._by_action = np.ascontiguousarray(array.transpose(1, 0, 2))
        self._pairs = np.triu_indices(min(dimension, size))  # Unused where d > |F|.
        self._start(size, actions, (dimension,))

    def _value(self, contexts: Floats, which: int) -> Floats:
        values: Floats = np.dot(contexts, self._by_function[which].T)
        return values

    def _values(self, contexts: Floats, which: Integers) -> Floats:
        weights = self._by_function.take(which, 0).reshape(-1, contexts.shape[1])
        values: Floats = np.dot(weights, contexts.T)
        return values.reshape(which.size, self.actions, len(contexts))

    def _errors(self, contexts: Floats, rewards: Floats, seen: Mask) -> Floats:
        n, d = contexts.shape
        if n == 1:
            shown = seen[0].nonzero()[0]
            values = np.dot(self._by_action.take(shown, 0).reshape(-1, d), contexts[0])
            residuals = values.reshape(-1, self._losses.size) - rewards.T.take(shown, 0)
            return np.asarray(np.vecdot(residuals.T, residuals.T))
        squares = np.vdot(rewards, rewards)
        largest_terms = np.vdot(contexts, contexts) * self._squared_weights
        if d > self._losses.size or not largest_terms <= _MAX_CANCELLATION * squares:
            return super()._errors(contexts, rewards, seen)
        # sum (w.x - y)^2 = w'(X'X)w - 2 w.X'y + y'y, with no pass over rounds x functions.
        columns, (i, j) = np.ascontiguousarray(contexts.T), self._pairs
        grams = np.empty((self.actions, d, d))
        grams[:, i, j] = grams[:, j, i] = ((columns[i] * columns[j]) @ seen.astype(float)).T
        slopes = self._by_action @ grams - 2 * (rewards.T @ contexts)[:, None]
        return np.asarray(np.einsum("afd,afd->f", slopes, self._by_action) + squares)

    @cached_property
    def _squared_weights(self) -> float:
        """The largest sum of squares of one function's weights."""
        return float(np.einsum("fad,fad->f", self._by_function, self._by_function).max())
