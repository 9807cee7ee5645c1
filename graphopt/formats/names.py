"""The ids at the ends of an edge list's edges, turned into sorted labels and positions."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count

import numpy as np

from ..arrays import Indices
from .cells import Cells, Integers
from .values import as_labels


class Ids:
    """Ids in the order they were added. Plain integers never become Python objects."""

    def __init__(self) -> None:
        self.names: dict[str, int] = defaultdict(count().__next__)
        self._blocks: list[Integers] = []  # The ids or, once any is text, their codes in `names`.

    def add(self, cells: Cells) -> None:
        if not self.names:
            values, plain = cells.integers()
            if plain.all():
                self._blocks.append(values)
                return
            self._blocks = [self._codes(list(map(str, ids.tolist()))) for ids in self._blocks]
        self._blocks.append(self._codes(cells.texts()))

    def numbered(self) -> tuple[Sequence[Hashable], list[Indices]]:
        """Return the sorted labels, and the positions that each call of `add` gave."""
        if not self.names:
            return _numbered_integers(self._blocks)
        labels = as_labels(list(self.names))
        order = sorted(range(len(labels)), key=labels.__getitem__)  # type: ignore[arg-type]
        rank = np.argsort(order).astype(np.int32)
        return [labels[i] for i in order], [rank[codes] for codes in self._blocks]

    def _codes(self, texts: list[str]) -> Integers:
        return np.fromiter(map(self.names.__getitem__, texts), np.int64, len(texts))


def _numbered_integers(blocks: list[Integers]) -> tuple[Sequence[Hashable], list[Indices]]:
    low = min(int(ids.min()) for ids in blocks)
    span = max(int(ids.max()) for ids in blocks) - low + 1
    sizes = np.cumsum([ids.size for ids in blocks])
    if span > 4 * sizes[-1]:  # A table over the whole range would outgrow the file.
        labels, positions = np.unique(np.concatenate(blocks), return_inverse=True)
        return labels.tolist(), np.split(positions.astype(np.int32), sizes[:-1])
    used = np.zeros(span, dtype=np.bool_)
    for ids in blocks:
        used[ids - low] = True
    if used.all():
        return range(low, low + span), [(ids - low).astype(np.int32) for ids in blocks]
    rank = used.cumsum(dtype=np.int32) - np.int32(1)
    return (np.flatnonzero(used) + low).tolist(), [rank[ids - low] for ids in blocks]
