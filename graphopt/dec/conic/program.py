"""The convex program as a second-order cone program in cvxpy, scaled at an estimate of ``p``.

It has 2K cones, in the symbols of `bounds` and `rows`::

    minimise c.p + z    subject to    t_i v_i >= p_i^2          u_i v_i >= (1 - p_i)^2
                                      sum_{i != a} t_i + u_a <= c_a + z

As written, its variables span many orders of magnitude and no solver is accurate on it. So each
is divided by its size at the estimate, which puts every cone near (1, 1, 1).
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from scipy import sparse

from ...compiled.jit import bare_kernel
from ...compiled.packs import padded, prefix
from ...core.arrays import Indices, Matrix, Vector
from ...core.constraints import rows_matrix
from ...core.matrices import to_scipy
from ..limits import Limits, memory
from ..newton.start import first_guess
from ..problem import Problem
from ..rows import open_rows, project
from ..vectors import spans

if TYPE_CHECKING:
    import cvxpy as cp


class Answer(NamedTuple):
    p: Vector
    dual: Matrix
    y: Vector


def first_estimate(problem: Problem) -> Vector:
    """Return the Newton method's first guess, moved towards the constraints. No entry is 0."""
    size = problem.c.size
    work = np.zeros((3, padded(size)))
    work[0, :size] = problem.c
    _first_guess(*problem.G, *memory(problem.limits), work)
    p = work[1, :size]
    return np.where(p > 0.0, p, 1.0 / (size + problem.c.max()))


@bare_kernel
def _first_guess(
    indptr: Indices, indices: Indices, data: Vector, pattern: Indices, numbers: Vector, work: Matrix
) -> None:
    G, K, rows = spans(indptr, indices, data), indptr.size - 1, open_rows(pattern, numbers)
    first_guess(G, prefix(work, 0, K), prefix(work, 1, K), prefix(work, 2, K))
    project(rows, prefix(work, 1, K), 0.0, 20)


class ConeProgram:
    """The program, with its objective over `unit`. A capital letter is a variable's size."""

    def __init__(self, problem: Problem, estimate: Vector) -> None:
        import cvxpy as cp

        G, c, P = to_scipy(problem.G), problem.c, estimate
        top = np.arange(c.size) == P.argmax()  # 1 - p is tiny there, so it is a sum of the others.
        N, V = np.where(top, P[~top].sum(), 1.0 - P), cast(Vector, P @ G)
        N[N == 0.0] = 1.0  # With one action, 1 - p is exactly 0.
        T, U = P * P / V, N * N / V
        Z = max(c @ P + np.max(T.sum() - T + U - c), 1.0)
        x, t, u = (cp.Variable(c.size) for _ in range(3))
        z, rest = cp.Variable(), cp.Variable()
        v = (sparse.diags_array(1.0 / V) @ G.T @ sparse.diags_array(P)) @ x
        not_p = (~top - cp.multiply(P * ~top, x) + top * ((P * ~top) @ x)) / N
        others = Z * rest + cp.multiply(~top, (T * top) @ t - cp.multiply(T, t))
        self._cones = [cp.SOC(a + v, cp.vstack([2 * b, a - v])) for a, b in ((t, x), (u, not_p))]
        self._levels = (others + cp.multiply(U, u) - c - Z * z) / (c + Z) <= 0
        self._level_size, self._slope_sizes = c + Z, (P / V, N / V)
        self._rows: list[tuple[cp.Constraint, Vector]] = []
        constraints = [x >= 0, P @ x == 1, rest == (T * ~top / Z) @ t, *self._cones, self._levels]
        if problem.limits is not None:
            constraints += self._limit(problem.limits, P, x)
        self.probabilities, self.unit = cp.multiply(P, x), Z
        self.objective, self.constraints = (c * P / Z) @ x + z, constraints

    def _limit(self, limits: Limits, P: Vector, x: cp.Variable) -> list[cp.Constraint]:
        A = rows_matrix(limits.A, P.size) @ sparse.diags_array(P)
        size = np.maximum(abs(A).sum(axis=1) + abs(limits.b), 1e-300)
        for part in slice(limits.inequalities), slice(limits.inequalities, None):
            if size[part].size:
                side = (sparse.diags_array(1.0 / size[part]) @ A[part]) @ x
                b = limits.b[part] / size[part]
                self._rows.append((side <= b if part.start is None else side == b, size[part]))
        bans = [x[limits.banned] == 0] if limits.banned.size else []
        return [*(constraint for constraint, _ in self._rows), *bans]

    def answer(self) -> Answer | None:
        """Return p and the dual point in the problem's own scale, if the solver left any."""
        p: Any = self.probabilities.value
        if p is None or self._levels.dual_value is None or not np.isfinite(p).all():
            return None
        cones = zip(self._slope_sizes, self._cones, strict=True)
        slopes = [size * _slope(cone) for size, cone in cones]
        dual = np.array([np.ravel(self._levels.dual_value) / self._level_size, *slopes])
        y = [self.unit * np.ravel(constraint.dual_value) / size for constraint, size in self._rows]
        return Answer(p, dual, np.concatenate([np.zeros(0), *y]))


def _slope(cone: cp.Constraint) -> Vector:
    """Read the tangent t >= 2 a x - a^2 v of each cone t v >= x^2 from its multiplier."""
    bound, tail = cone.dual_value
    slope: Vector = np.nan_to_num(-tail[0] / (np.ravel(bound) + tail[1]), posinf=0.0, neginf=0.0)
    return slope
