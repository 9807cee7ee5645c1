"""A finite class that is too large to list, but falls into independent blocks."""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import EVERY, Among, Floats, Mask
from .batches import CheckedOracle, trusting_copy
from .beliefs import Belief, finite_belief
from .finite import FiniteLinearClass


class ProductClass(CheckedOracle):
    """Every way to pick one function for each block of contexts, without listing them.

    The loss is a sum over blocks, so the fit, the candidates and the posterior all factor.
    """

    def __init__(self, blocks: list[FiniteLinearClass], width: int) -> None:
        self.actions = blocks[0].actions
        self.context_shape = (len(blocks) * width,)
        self.log_size = sum(block.log_size for block in blocks)
        self._blocks = [trusting_copy(block) for block in blocks]

    def break_ties(self, rng: np.random.Generator) -> None:
        for block in self._blocks:
            block.break_ties(rng)

    def candidates(self, contexts: ArrayLike, beta: float) -> Mask:
        contexts = self._rounds(contexts)
        result = np.zeros((len(contexts), self.actions), dtype=np.bool_)
        for block, rows, own in self._split(contexts):
            result[rows] = block.candidates(own, beta)
        return result

    def sample(self, contexts: ArrayLike, noise: float, rng: np.random.Generator) -> Floats:
        contexts = self._rounds(contexts)
        result = np.zeros((len(contexts), self.actions))
        for block, rows, own in self._split(contexts):
            result[rows] = block.sample(own, noise, rng)
        return result

    def belief(self, context: ArrayLike, among: Among = EVERY) -> Belief:
        """Ask the context's own block, which estimates the noise from its own rounds."""
        for block, _, own in self._split(self._round(context, among)):
            return block.belief(own[0], among)
        return finite_belief(np.zeros((1, self.actions))[:, among], np.ones(1))

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._blocks = [block.copy() for block in self._blocks]
        return twin

    def cleared(self) -> Self:
        twin = copy.copy(self)
        twin._blocks = [block.cleared() for block in self._blocks]
        return twin

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        for block, rows, own in self._split(contexts):
            block.update(own, rewards[rows], seen[rows])

    def _predict(self, contexts: Floats) -> Floats:
        result = np.zeros((len(contexts), self.actions))
        for block, rows, own in self._split(contexts):
            result[rows] = block.predict(own)
        return result

    def _split(self, contexts: Floats) -> Iterator[tuple[FiniteLinearClass, Mask, Floats]]:
        """Yield each block that occurs, its rounds, and its own part of their contexts."""
        count = len(self._blocks)
        parts = contexts.reshape(len(contexts), count, contexts.shape[1] // count)
        inside = np.logical_or.reduce(parts, axis=2)
        for i in inside.any(axis=0).nonzero()[0]:
            yield self._blocks[i], inside[:, i], parts[inside[:, i], i]
