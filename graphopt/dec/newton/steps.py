"""One iteration of the method, as the stages that lie between its two linear solves.

`dense` and `sparse` run the same stages, and differ in how they solve::

    survey    predict    (solve)    correct    (solve)    move
"""

import math

from ...compiled.jit import inlined_step
from ...core.arrays import Adjacency
from .barrier import pull, weigh_rows
from .direction import Scalars, advance, aim, complete, reset, right_hand_side
from .iterate import LOWER, assess, complementarity, proved
from .screening import recall, retire
from .settings import FLOOR_OF_GAP, FLOOR_OF_TOLERANCE, RETIREMENT, UNTIL_FEASIBLE
from .system import linearise
from .workspace import Workspace

CONVERGED, PAUSED, BREAKDOWN = range(3)
STATUSES = ("converged", "stopped", "breakdown")


@inlined_step
def survey(G: Adjacency, work: Workspace, tol: float, margin: float) -> tuple[Scalars, float, bool]:
    """Evaluate and linearise the iterate. Also return its gap, and whether any action came back."""
    c, x, rows, recalled = work.c, work.x, work.rows, False
    while True:  # Recalling moves p, so the iterate is then evaluated again.
        gap = assess(G, c, x, rows, work.best)
        n, mu, nu = complementarity(x, rows)
        if n == c.size or proved(work.best, tol) or not gap < math.inf:
            break
        if not recall(G, x.priced, x, nu, mu, margin, work.recalled):
            break
        recalled = True
    met, pairs = True, c.size + n + rows.inequalities
    if rows.present:
        met = weigh_rows(
            rows, c, x.primal.p, pairs * mu, max(work.best.bounds[LOWER], 1.0) + abs(gap)
        )
    return Scalars(linearise(x, work.line), n, pairs, met, mu, nu), gap, recalled


@inlined_step
def least_target(work: Workspace, at: Scalars, gap: float, tol: float) -> float:
    """Return the floor under the corrector's target for mu."""
    allowed = (tol if at.met else min(tol, UNTIL_FEASIBLE)) * max(work.best.bounds[LOWER], 1.0)
    return max(FLOOR_OF_GAP * gap, FLOOR_OF_TOLERANCE * allowed) / at.pairs


@inlined_step
def predict(G: Adjacency, work: Workspace, at: Scalars) -> None:
    """Pose the equations of the step that aims straight for the boundary."""
    reset(work.d)
    right_hand_side(G, work.c, work.x, work.line, work.system.played, work.d, at)
    if work.rows.present:
        pull(work.rows, work.system.places, work.d.reduced)


@inlined_step
def correct(G: Adjacency, work: Workspace, at: Scalars, floor: float) -> None:
    """From the predictor's solution, pose the equations of the step that will be taken."""
    complete(G, work.x, work.line, work.system.played, work.d, at)
    aim(work.x, work.line, work.rows, work.d, at, floor)
    right_hand_side(G, work.c, work.x, work.line, work.system.played, work.d, at)
    if work.rows.present:
        pull(work.rows, work.system.places, work.d.reduced)


@inlined_step
def move(G: Adjacency, work: Workspace, at: Scalars, stride: float) -> bool:
    """Step along the corrector's solution, and say whether any action retired."""
    complete(G, work.x, work.line, work.system.played, work.d, at)
    advance(work.x, work.line, work.rows, work.d, stride)
    return retire(G, work.x, work.rows, at.nu, RETIREMENT, work.recalled) > 0
