"""The ids at the ends of an edge list's edges, turned into sorted labels and positions.

Looking every id up in a dictionary would cost more than all the rest of the reading. So ids stay
in arrays until their repeats are gone, and only the survivors become Python objects.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...core.arrays import Indices
from ..text.cells import Cells, Integers
from ..text.values import as_labels, normalised

Words: TypeAlias = NDArray[np.uint64]  # A row for each name: its bytes, padded with zeros.

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio.


class Ids:
    """A growing sequence of ids."""

    def __init__(self) -> None:
        self.size = 0
        self._integers: list[Integers] = []  # Until the first id that is no plain integer.
        # Names and their places in the sequence, by padded width, so that a long one widens few.
        self._names: dict[int, list[tuple[Words, Indices]]] = defaultdict(list)

    def add(self, cells: Cells) -> None:
        if not self._names:
            values, plain = cells.integers()
            if plain.all():
                self._integers.append(values)
                self.size += values.size
                return
        widths = 8 << np.frexp((cells.ends - cells.starts - 1) // 8)[1].astype(np.int64)
        for width in np.unique(widths).tolist():
            places = np.flatnonzero(widths == width)
            words = _padded(cells[places], width)
            self._names[width].append((words, (self.size + places).astype(np.int32)))
        self.size += len(cells)

    def numbered(self) -> tuple[Sequence[Hashable], Indices]:
        """Return the sorted labels, and the position among them of each id."""
        integers = np.concatenate([np.empty(0, np.int64), *self._integers])
        self._integers.clear()
        if not self._names:
            return _numbered_integers(integers)
        code: dict[str, int] = defaultdict(count().__next__)
        codes = np.empty(self.size, dtype=np.int32)
        if integers.size:
            distinct, positions = _numbered_integers(integers)
            codes[: integers.size] = np.array([code[str(value)] for value in distinct])[positions]
        while self._names:
            width, parts = self._names.popitem()
            words, places = map(np.concatenate, zip(*parts, strict=True))
            del parts
            kept, groups = _without_repeats(words)
            joined = b"\0".join(words[kept].view(f"S{width}").ravel().tolist())
            names = normalised(joined.decode()).split("\0")
            codes[places] = np.array([code[name] for name in names], np.int32)[groups]
        labels: list[Any] = as_labels(list(code))
        order = sorted(range(len(labels)), key=labels.__getitem__)
        return [labels[i] for i in order], np.argsort(order).astype(np.int32)[codes]


def _padded(cells: Cells, width: int) -> Words:
    data = np.concatenate([cells.data, np.zeros(width, np.uint8)])
    rows = sliding_window_view(data, width)[cells.starts]
    rows *= np.arange(width) < (cells.ends - cells.starts)[:, None]
    return rows.view(np.uint64)


def _without_repeats(words: Words) -> tuple[Integers, Indices]:
    """Return rows to keep and, for each row, an equal one among them.

    Sorting by hash brings equal rows together. Only neighbours that are truly equal merge, so a
    collision of hashes keeps a row twice, and never confuses two names.
    """
    size, bits = len(words), np.uint64(len(words).bit_length())
    factors = np.full(words.shape[1], _MULTIPLIER).cumprod()
    keys = (words ^ (words >> np.uint64(29))) @ factors
    keys = keys >> bits << bits | np.arange(size, dtype=np.uint64)  # A sort beats an argsort.
    keys.sort()
    keys &= (np.uint64(1) << bits) - np.uint64(1)
    order = keys.view(np.int64)
    rows = words.take(order, axis=0)
    new = np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)])
    groups = np.empty(size, dtype=np.int32)
    groups[order] = new.cumsum(dtype=np.int32) - 1
    return order[new], groups


def _numbered_integers(ids: Integers) -> tuple[Sequence[Hashable], Indices]:
    low = int(ids.min())
    span = int(ids.max()) - low + 1
    if span > 4 * ids.size:  # A table over the whole range would outgrow the file.
        kept, groups = _without_repeats(ids.view(np.uint64)[:, None])
        labels, positions = np.unique(ids[kept], return_inverse=True)
        return labels.tolist(), positions.astype(np.int32)[groups]
    offsets = ids - low
    used = np.zeros(span, dtype=np.bool_)
    used[offsets] = True
    if used.all():
        return range(low, low + span), offsets.astype(np.int32)
    return (np.flatnonzero(used) + low).tolist(), (used.cumsum(dtype=np.int32) - 1)[offsets]
