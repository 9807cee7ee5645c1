"""Linear programs that find a point within the constraints, or say which of them conflict.

They run only after a Newton method has failed, as they take longer than it does. Floors and caps
are the bounds of ``x = p - at_least``. The other rows are scaled to a largest coefficient of 1.
"""

import math
from collections.abc import Hashable, Iterator
from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from .. import highs
from ..core.arrays import Adjacency, Vector
from ..core.constraints import rows_matrix
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.matrices import to_scipy
from ..core.scalars import listing
from .limits import Limits, by_keyword

_MISS = 1e-10  # HiGHS's least tolerance. Rows that cannot come this close conflict.
_LARGE = 1000  # Nodes. Past this the LP is slow, though it names fewer constraints than a ray.
_OPTIONS = {"primal_feasibility_tolerance": _MISS, "dual_feasibility_tolerance": _MISS}


def feasible_point(
    G: Adjacency, limits: Limits, labels: tuple[Hashable, ...], y: Vector, deadline: Deadline
) -> Vector | None:
    """Return a distribution within the constraints, that reveals every node if time allows.

    `y` holds the failed run's last multipliers. Return None if HiGHS fails, and raise
    `InputError` if there is no such distribution.
    """
    program = _Program(limits, labels)
    program.check_box()
    if len(labels) > _LARGE:
        program.check_ray(y)
    if (p := program.nearest()) is None:
        return None
    reveals: Any = to_scipy(G).T.astype(np.bool_).astype(np.float64)
    if (reveals @ p).min() > _MISS:
        return p
    wider = program.most_revealing(reveals, deadline)
    return p if wider is None else wider


def _column(size: int, value: float) -> Any:
    return sparse.csr_array(np.full((size, 1), value))


class _Program:
    """The constraints, as the rows and the bounds of an LP with one extra variable."""

    def __init__(self, limits: Limits, labels: tuple[Hashable, ...]) -> None:
        size, given = len(labels), limits.given
        self._limits, self._labels = limits, labels
        self._low = np.zeros(size) if given.at_least is None else given.at_least
        self._high = np.ones(size) if given.at_most is None else given.at_most
        # An equality comes twice, once with each sign.
        general = [np.full(g.chosen.size, g.source is not None) for g in limits.groups]
        once = np.flatnonzero(np.concatenate([np.zeros(0, np.bool_), *general]))
        self._rows = np.concatenate([once, once[once >= limits.inequalities]])
        self._signs = np.where(np.arange(self._rows.size) < once.size, 1.0, -1.0)
        A, largest = rows_matrix(limits.A, size)[self._rows], np.zeros(self._rows.size)
        np.maximum.at(largest, A.tocoo().row, abs(A.data))
        scales = self._signs / np.where(largest > 0.0, largest, 1.0)
        self._A = sparse.diags_array(scales, shape=(scales.size,) * 2) @ A
        self._b = scales * limits.b[self._rows]

    def check_box(self) -> None:
        low, high = self._low, self._high
        if (low > high).any():
            self._refuse(f"at_least is over at_most for {self._nodes(low > high)}")
        if (total := math.fsum(low)) > 1.0 + _MISS:
            self._refuse(f"at_least adds up to {total:.12g} over {self._nodes(low > 0.0)}")
        if (total := math.fsum(high)) < 1.0 - _MISS:
            self._refuse(f"at_most adds up to only {total:.12g} over {self._nodes(high < 1.0)}")

    def check_ray(self, y: Vector) -> None:
        """Refuse if y, or just its largest entries, make ``y.(A p - b)`` positive for every p."""
        limits = self._limits
        A, banned = rows_matrix(limits.A, len(self._labels)), self._high == 0.0
        if not np.isfinite(y).all() or y[: limits.inequalities].min(initial=0.0) < 0.0:
            return
        weights = abs(y) * (abs(A).sum(axis=1) + abs(limits.b))
        for share in (1e-1, 1e-2, 1e-4, 1e-8, 0.0):
            ray = np.where(weights > share * weights.max(initial=0.0), y, 0.0)
            sizes = abs(A).T @ abs(ray) + abs(limits.b) @ abs(ray)
            excess = A.T @ ray - limits.b @ ray - _MISS * sizes
            if excess[~banned].min() > 0.0:
                marks = {name: x != 0.0 for name, x in by_keyword(limits, ray).items()}
                marks["at_most"] = marks.get("at_most", False) | (banned & (excess <= 0.0))
                self._refuse(f"the conflict is in {', and '.join(self._named(marks))}")

    def nearest(self) -> Vector | None:
        """Minimise the most by which a row is missed."""
        A = sparse.hstack([self._A, _column(self._b.size, -1.0)])
        found = self._solve(A, self._b, 1.0, Deadline(None))
        if found is None:
            return None
        p, missed, y, reduced = found
        if missed > _MISS:
            self._refuse(f"the conflict is in {self._blame(y, reduced)}")
        return p

    def most_revealing(self, reveals: Any, deadline: Deadline) -> Vector | None:
        """Maximise the least probability with which something that reveals a node is played."""
        count, size = self._A.shape
        A = sparse.block_array([[self._A, _column(count, 0.0)], [-reveals, _column(size, 1.0)]])
        found = self._solve(A, np.append(self._b, np.zeros(size)), -1.0, deadline)
        if found is None or deadline.passed:
            return None
        p, least, y, reduced = found
        hidden = y[count:] > 1e-9
        # A cap under HiGHS's tolerance is no ban, though it may look like one.
        faint = ((reveals @ ((self._high > 0.0) & (self._high < 10 * _MISS)))[hidden] > 0.0).any()
        if least <= 1e-15 and not faint:
            raise InputError(
                f"under {self._blame(y[:count], reduced)}, no action that reveals "
                f"{self._nodes(hidden)} can be played; loosen the constraints, or add an edge"
            )
        return p

    def _solve(
        self, A: Any, b: Vector, cost: float, deadline: Deadline
    ) -> tuple[Vector, float, Vector, Vector] | None:
        """Return p, the extra variable, the rows' multipliers, and p's reduced costs."""
        size, low = len(self._labels), np.append(self._low, 0.0)
        spare = min(max(1.0 - math.fsum(low), 0.0), math.fsum(self._high - self._low))
        total = sparse.csr_array(np.append(np.ones(size), 0.0)[None])
        matrix = sparse.csr_array(sparse.vstack([A, total]))
        model = highs.Model(
            np.append(np.zeros(size), cost),
            Adjacency(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data),
            np.append(np.full(b.size, -math.inf), spare),
            np.append(b - A @ low, spare),
            np.append(np.where(self._high < 1.0, self._high - self._low, math.inf), math.inf),
        )
        x, dual, _ = highs.solve(model, deadline, options=_OPTIONS)
        if x is None or dual is None or (matrix @ x - model.row_upper).max() > 10 * _MISS:
            return None
        p = np.clip(self._low + x[:size], self._low, self._high)
        return p, x[size], -dual[:-1], -(matrix.T @ dual)[:size]

    def _blame(self, y: Vector, reduced: Vector) -> str:
        """Name the constraints that have a multiplier."""
        used = np.zeros(self._limits.b.size)
        used[self._rows[y > 1e-9]] = 1.0
        marks = {name: x != 0.0 for name, x in by_keyword(self._limits, used).items()}
        marks["at_least"] = (reduced > 1e-9) & (self._low > 0.0)
        marks["at_most"] = (reduced < -1e-9) & (self._high < 1.0)
        if not any(mark.any() for mark in marks.values()):  # Floors that leave nothing to share.
            marks["at_least"] = self._low > 0.0
        return ", and ".join(self._named(marks))

    def _named(self, marks: dict[str, Any]) -> Iterator[str]:
        for name, mark in marks.items():
            if mark.any() and name == "constraints":
                numbers = np.flatnonzero(mark).tolist()
                yield f"{'row' if len(numbers) == 1 else 'rows'} {listing(numbers)} of constraints"
            elif mark.any():
                yield f"{name} for {self._nodes(mark)}"

    def _nodes(self, mark: Any) -> str:
        nodes = [self._labels[i] for i in np.flatnonzero(mark)]
        return f"{'node' if len(nodes) == 1 else 'nodes'} {listing(nodes)}"

    def _refuse(self, reason: str) -> NoReturn:
        raise InputError(f"no distribution meets the constraints: {reason}; loosen one of them")
