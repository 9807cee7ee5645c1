"""The first iterate: a guess, improved by first-order sweeps and lifted off the boundary."""

import math

from ...compiled.jit import inlined_step, step
from ...compiled.packs import lane_max, lane_sum, lanes, larger, root, smaller, where
from ...core.arrays import Adjacency, Vector
from ...core.deadline import GRACE, Deadline
from ..rows import Rows, ban, project
from ..vectors import copy, entries, normalise, transposed_product
from .barrier import centre_rows, reprice
from .iterate import LOWER, UPPER, VALUE, Best, Iterate, assess, proved
from .screening import retire
from .settings import DAMPING, FIRST_RETIREMENT, MARGIN, PASSES, WARM_FLOOR, WARM_SWEEPS
from .workspace import Workspace


def sweeps_in_time(wanted: int, G: Adjacency, deadline: Deadline) -> int:
    """Cut the number of sweeps to what the time limit allows, at about 4 ns for each edge."""
    return int(
        min(wanted, (deadline.remaining + GRACE) / (4e-9 * G.data.size + 4e-8 * G.indptr.size))
    )


@step
def start(G: Adjacency, work: Workspace, tol: float, warm: float, sweeps: int, lift: float) -> None:
    """Make the first iterate, from the p and q in it if their relative gap is under `warm`."""
    c, x, rows, best, guess = work.c, work.x, work.rows, work.best, work.d.dp
    p, q, gap = x.primal.p, x.dual.q, math.inf
    first_guess(G, c, guess, x.scratch)
    _begin_record(c, guess, best)
    if warm > 0.0:
        for i in lanes(c.size):
            p[i] = larger(p[i], WARM_FLOOR * guess[i])
            q[i] = larger(q[i], WARM_FLOOR * guess[i])
        gap = _assess_inside(G, c, x, rows, best)
    if gap < warm * max(best.bounds[UPPER], 1.0):
        sweeps = min(sweeps, WARM_SWEEPS)
    else:
        copy(guess, p)
        copy(guess, q)
        gap = _assess_inside(G, c, x, rows, best)
    z, nu = levels(c, x)
    while sweeps > 0 and gap < math.inf and not proved(best, tol):
        sweep(c, x, z, nu)
        if rows.present:
            reprice(rows, p, x.scratch)
        gap, sweeps = _assess_inside(G, c, x, rows, best), sweeps - 1
        z, nu = levels(c, x)
    mu = centre(c, x, z, nu, lift)
    if rows.present:  # The prices are still too rough to say which actions should retire.
        project(rows, p, MARGIN, PASSES)
        ban(rows, x.lam)
        centre_rows(rows, p, mu)
    else:
        retire(G, x, rows, nu, FIRST_RETIREMENT, work.recalled)


@inlined_step
def _assess_inside(G: Adjacency, c: Vector, x: Iterate, rows: Rows, best: Best) -> float:
    if rows.present:
        project(rows, x.primal.p, MARGIN, PASSES)
    return assess(G, c, x, rows, best)


@step
def _begin_record(c: Vector, p: Vector, best: Best) -> None:
    """All of q on a best action, with no slopes, proves the lower bound 0."""
    copy(p, best.p)
    for i in lanes(c.size):
        best.q[i] = best.alpha[i] = best.beta[i] = 0.0
    best.q[best_action(c)] = 1.0
    best.bounds[VALUE], best.bounds[LOWER], best.bounds[UPPER] = math.inf, 0.0, math.inf


@step
def best_action(c: Vector) -> int:
    action = 0
    while c[action] > 0.0:
        action += 1
    return action


@step
def first_guess(G: Adjacency, c: Vector, p: Vector, merit: Vector) -> None:
    """Set p to inverse gap weights, raised where a node is seen too rarely. `merit` is scratch."""
    size, spare, rarest = c.size, 1.0, math.inf
    for i in lanes(size):
        p[i] = 1.0 / (size + c[i])
        spare -= lane_sum(p[i], i)
    p[best_action(c)] += max(spare, 0.0)
    transposed_product(G, p, merit)
    for a in lanes(size):
        merit[a] = where(merit[a] * (size + c[a]) <= 0.5, 0.0 * c[a], math.inf)
        rarest = min(rarest, -lane_max(-merit[a], a))
    if rarest == 0.0:
        _reveal_rare_nodes(G, c, p, merit)
    normalise(p)


@step
def _reveal_rare_nodes(G: Adjacency, c: Vector, p: Vector, merit: Vector) -> None:
    """Play more of the action that shows each rare node most cheaply; its merit starts at 0."""
    size = c.size
    for j in range(size):
        for k in entries(G, j):
            merit[G.indices[k]] = max(merit[G.indices[k]], G.data[k] / (size + c[j]))
    for j in range(size):
        for k in entries(G, j):
            a, chance = G.indices[k], G.data[k]
            if chance / (size + c[j]) >= 0.999 * merit[a]:
                enough = 1.0 / (chance * (size + c[a]))
                affordable = 1.0 / math.sqrt(chance * (size + c[j]))
                p[j], merit[a] = max(p[j], min(enough, affordable)), math.inf


@step
def levels(c: Vector, x: Iterate) -> tuple[float, float]:
    """Return the z and the nu that best fit the optimality conditions at p and q."""
    z = nu = 0.0
    for i in lanes(c.size):
        z += lane_sum(x.dual.q[i] * (x.primal.g[i] - c[i]), i)
        nu -= lane_sum(x.primal.p[i] * x.dual.r[i], i)
    return z, nu


@step
def sweep(c: Vector, x: Iterate, z: float, nu: float) -> None:
    """Move p and q multiplicatively towards the optimum, at a fraction of a Newton step's cost.

    At the optimum ``g_a = c_a + z`` wherever ``q_a > 0``, and an action's cost equals the worth of
    what it reveals wherever ``p_j > 0``. Each weight moves by the root of the ratio of the two.
    The costs are left in `scratch`.
    """
    p, g, dual = x.primal.p, x.primal.g, x.dual
    for i in lanes(c.size):
        cost = larger(x.priced[i] + max(nu, 0.0), 0.0) + (
            2.0 * dual.not_q[i] * dual.alpha[i] + DAMPING
        )
        x.scratch[i] = cost
        worth = 1.0 - (dual.r[i] + nu) / cost
        need = (g[i] + (max(-z, 0.0) + DAMPING)) / (c[i] + (max(z, 0.0) + DAMPING))
        p[i] *= root(smaller(larger(worth, 0.25), 4.0))
        dual.q[i] *= root(smaller(larger(need, 0.25), 4.0))


@step
def centre(c: Vector, x: Iterate, z: float, nu: float, lift: float) -> float:
    """Choose s and lam to go with a guess of p and q, and lift all four off the boundary.

    Every product ``q_a s_a`` and ``p_j lam_j`` ends at the returned mu or more, which reflects how
    far the guess is from optimal. A slack takes up the shortfall only as far as its terms' size.
    """
    p, g, q, r = x.primal.p, x.primal.g, x.dual.q, x.dual.r
    error = 0.0
    for i in lanes(c.size):
        error += lane_sum(q[i] * abs(c[i] + z - g[i]) + p[i] * abs(r[i] + nu), i)
    mu = max(lift * error / c.size, 1e-9)
    for i in lanes(c.size):
        x.s[i] = larger(c[i] + z - g[i], smaller(mu / q[i], c[i] + (abs(z) + DAMPING)))
        x.lam[i] = larger(r[i] + nu, smaller(mu / p[i], 0.5 * (c[i] + (abs(nu) + DAMPING))))
        q[i] = larger(q[i], mu / x.s[i])
        p[i] = larger(p[i], mu / x.lam[i])
    return mu
