"""Least squares over a finite class of reward functions."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from graphopt import InputError

from .arguments import finite_array, integer
from .arrays import CACHE_SIZE, Floats, Integers, Mask


class FiniteClass:
    """The oracle that keeps the squared loss of every function in a list.

    Ties in the loss go to the earlier function.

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
        self._losses: Floats = np.zeros(size)  # Up to a constant. Replaced, never written to.
        self._survivors: tuple[float, Integers] | None = None  # For the latest beta.

    def update(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        """Add the squared errors on the rewards that were seen."""
        self._losses = self._losses + self._errors(contexts, rewards, seen)
        self._survivors = None

    def predict(self, contexts: Floats) -> Floats:
        """Return the n x K rewards under the function of least loss."""
        return self._value(contexts, int(self._losses.argmin()))

    def candidates(self, contexts: Floats, beta: float) -> Mask:
        """Mark each action that is best under a function within ``beta`` of the least loss."""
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

    def sample(self, contexts: Floats, noise: float, rng: np.random.Generator) -> Floats:
        """Draw a function for each context from the posterior of a uniform prior."""
        mass = np.exp((self._losses.min() - self._losses) / (2 * noise**2)).cumsum()
        drawn = mass.searchsorted(rng.random(len(contexts)) * mass[-1], side="right")
        return np.concatenate([self._value(contexts[i : i + 1], j) for i, j in enumerate(drawn)])

    def copy(self) -> Self:
        """Return an oracle with the same functions and its own losses."""
        return copy.copy(self)

    def _value(self, contexts: Floats, which: int) -> Floats:
        values = finite_array(self._functions[which](contexts), f"functions[{which}]'s result")
        if values.shape != (len(contexts), self.actions):
            raise InputError(
                f"functions[{which}] returned shape {values.shape} for {len(contexts)} stacked "
                f"contexts; it must return {(len(contexts), self.actions)}"
            )
        return values

    def _values(self, contexts: Floats, which: Integers) -> Floats:
        """Return functions x K x n rewards. With rounds last, a maximum over K is vectorised."""
        return np.stack([self._value(contexts, j).T for j in which])

    def _in_groups(self, contexts: Floats, which: Integers) -> Iterator[Floats]:
        step = max(1, CACHE_SIZE // (len(contexts) * self.actions))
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
        return values.reshape(which.size, self.actions, -1)

    def _errors(self, contexts: Floats, rewards: Floats, seen: Mask) -> Floats:
        n, d = contexts.shape
        errors: Floats
        if n == 1:
            shown = seen[0].nonzero()[0]
            values = np.dot(self._by_action.take(shown, 0).reshape(-1, d), contexts[0])
            residuals = values.reshape(-1, self._losses.size) - rewards.T.take(shown, 0)
            errors = np.vecdot(residuals.T, residuals.T)
        elif d > self._losses.size:
            errors = super()._errors(contexts, rewards, seen)
        else:
            # sum (w.x - y)^2 = w'(X'X)w - 2 w.X'y + a constant: no pass over rounds x functions.
            columns, (i, j) = np.ascontiguousarray(contexts.T), self._pairs
            grams = np.empty((self.actions, d, d))
            grams[:, i, j] = grams[:, j, i] = ((columns[i] * columns[j]) @ seen.astype(float)).T
            slopes = self._by_action @ grams - 2 * (rewards.T @ contexts)[:, None]
            errors = np.einsum("afd,afd->f", slopes, self._by_action)
        return errors
