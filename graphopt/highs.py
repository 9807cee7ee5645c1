"""The one wrapper of highspy: a model goes in, and plain arrays come out.

Each solve has a new HiGHS object, as HiGHS adds up ``time_limit`` over the runs of one object.
It also has a thread of its own. HiGHS fixes its thread count at the first solve on each thread,
so ours neither depends on nor disturbs other users, and the caller is free to take Ctrl-C.
"""

import math
import tempfile
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .core.arrays import Adjacency, Mask, Vector
from .core.deadline import Deadline

Options: TypeAlias = Mapping[str, bool | int | float | str]
BoundsCallback: TypeAlias = Callable[[float, float], None]

_SIMPLEX_POLL, _IPM_POLL, _IMPROVED, _MILP_POLL = 1, 2, 4, 6  # Callback types in HiGHS's C API.
_POLL_SECONDS = 0.05
# Parts of HiGHS never look at the clock. Past the limit by this much, the caller stops waiting.
_GRACE_SECONDS = 0.25
_SETUP_ENTRIES_PER_SECOND = 20_000
# HiGHS's tolerances are absolute, so costs are scaled to bring the best total near 2**17. Whole
# numbers with a total under the second limit are left alone, as they let it round its bound.
_TOTAL_EXPONENT, _MAX_WHOLE_TOTAL = 17, 1e9

# For a MILP with a good start. Restarts and the first heuristic would only redo that work.
WELL_STARTED: Options = {"mip_allow_restart": False, "mip_heuristic_run_feasibility_jump": False}


class Model(NamedTuple):
    """Minimise ``costs @ x`` with ``row_lower <= matrix @ x <= row_upper``, ``0 <= x <= upper``.

    ``integer`` marks all, none or some of the variables as whole numbers. A scalar bound serves
    for every row or variable. HiGHS drops entries of ``matrix`` below 1e-9, so scale it first.
    """

    costs: Vector
    matrix: Adjacency
    row_lower: Vector | float = -math.inf
    row_upper: Vector | float = math.inf
    upper: Vector | float = math.inf
    integer: Mask | bool = False


class Solution(NamedTuple):
    """What HiGHS reached. Neither point has been checked, and an LP's may be infeasible.

    Attributes
    ----------
    primal
        The last point of an LP or the best of a MILP, or ``None`` if there is none.
    dual
        An LP's multipliers, positive on rows held at ``row_lower``, or ``None``.
    bound
        The lower bound of a MILP's search. It is minus infinity for an LP, and may be so after a
        short time limit. It is plus infinity for a MILP that is infeasible.
    """

    primal: Vector | None = None
    dual: Vector | None = None
    bound: float = -math.inf


def solve(
    model: Model,
    deadline: Deadline,
    *,
    options: Options | None = None,
    start: Vector | None = None,
    on_bounds: BoundsCallback | None = None,
) -> Solution:
    """Solve an LP or a MILP, silently and on one thread, until its gap closes or time runs out.

    ``options`` are HiGHS's own, and ``start`` is a feasible point of a MILP. While a MILP runs,
    ``on_bounds(lower, upper)`` is called on the caller's thread as they change; either may be
    infinite. An exception from it ends the solve, as Ctrl-C does.
    """
    if deadline.passed:
        return Solution()
    run = _Run(model, options or {}, start)
    progress = run.progress
    outcome: Future[Solution] = Future()
    try:
        # Not a daemon: Python aborts if it shuts down under a thread that is inside HiGHS.
        threading.Thread(target=run.into, args=(outcome, deadline), name="highs").start()
        patience = Deadline(deadline.remaining + _GRACE_SECONDS)
        reported = (-math.inf, math.inf)
        while not wait([outcome], _POLL_SECONDS).done:
            if patience.passed:
                return Solution(progress.incumbent, None, progress.bounds[0])
            if on_bounds is not None and progress.bounds != reported:
                reported = progress.bounds
                on_bounds(*reported)
        return outcome.result()
    finally:
        run.cancel()


def model_file(
    model: Model, suffix: str, columns: list[str], rows: list[str], maximise: bool
) -> bytes:
    """Return a model as an ``.mps`` or ``.lp`` file. To maximise, its objective is negated."""
    run = _Run(model._replace(costs=0.0 - model.costs) if maximise else model, {}, None)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model" + suffix)
        run.write(path, columns, rows, maximise)
        return path.read_bytes()


def is_worth_trying(matrix: Adjacency, deadline: Deadline) -> bool:
    """Whether HiGHS can be expected to get through the set-up of a MILP in time."""
    return matrix.data.size <= _SETUP_ENTRIES_PER_SECOND * (deadline.remaining + _GRACE_SECONDS)


def is_whole(costs: Vector, total: float) -> bool:
    """Whether an objective of up to ``total`` can be solved in whole numbers, as it stands."""
    return total < _MAX_WHOLE_TOTAL and not (costs % 1.0).any()


def shift_for(total: float) -> int:
    """Return the power of two by which to scale any other objective, given a good value of it."""
    return _TOTAL_EXPONENT - math.frexp(total)[1]


def safe_bound(bound: float, variables: int) -> float:
    """Lower a MILP's bound by what HiGHS's tolerances may have added to it, in HiGHS's units.

    It prunes nodes within 1e-6 of its best point, and takes reduced costs under 1e-7 for zero.
    """
    return bound - 2e-6 - 1e-7 * variables - 1e-9 * abs(bound)


def whole_bound(bound: float, fallback: int) -> int:
    """Round up a lower bound on an integer objective, or return ``fallback`` if that is higher."""
    if not math.isfinite(bound):
        return fallback
    return max(fallback, math.ceil(bound - 1e-6 - 1e-9 * abs(bound)))  # HiGHS's own tolerance.


class _Progress:
    """What HiGHS reports from its thread, and the request to stop.

    HiGHS holds this where the garbage collector cannot see, so it must not refer back to HiGHS.
    """

    def __init__(self) -> None:
        self.incumbent: Vector | None = None
        self.bounds = (-math.inf, math.inf)
        self.cancelled = False

    def on_event(self, kind: int, _message: str, state: Any, reply: Any, _data: object) -> None:
        if kind == _IMPROVED:
            self.incumbent = np.array(state.mip_solution)
            self.bounds = (self.bounds[0], state.objective_function_value)
            return
        if kind == _MILP_POLL:
            self.bounds = (state.mip_dual_bound, state.mip_primal_bound)
        reply.user_interrupt = self.cancelled


class _Run:
    """One HiGHS object with its model."""

    def __init__(self, model: Model, options: Options, start: Vector | None) -> None:
        import highspy

        self.progress = _Progress()
        self._is_milp = bool(np.any(model.integer))
        self._api: Any = highspy
        self._highs: Any = self._api.Highs()
        for name, value in {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0}.items():
            self._set(name, value)
        for name, setting in options.items():
            self._set(name, setting)
        self._load(model)
        if start is not None:
            positions = np.arange(start.size, dtype=np.int32)
            self._check(self._highs.setSolution(start.size, positions, start), "the start point")

    def into(self, outcome: Future[Solution], deadline: Deadline) -> None:
        """Solve, and leave the solution or the exception in ``outcome``."""
        try:
            self._set("time_limit", deadline.remaining)
            self._listen()
            self._highs.run()  # A numerical failure shows as a missing point.
            outcome.set_result(self._solution())
        except Exception as error:
            outcome.set_exception(error)

    def write(self, path: Path, columns: list[str], rows: list[str], maximise: bool) -> None:
        lp = self._highs.getLp()
        lp.col_names_, lp.row_names_ = columns, rows
        if maximise:
            lp.sense_ = self._api.ObjSense.kMaximize
        self._check(self._highs.passModel(lp), "the model")
        self._check(self._highs.writeModel(str(path)), "to write the model")

    def cancel(self) -> None:
        self.progress.cancelled = True
        self._set("time_limit", 0.0)  # Presolve makes no callback, but it does watch the limit.

    def _check(self, status: object, subject: str) -> None:
        if status == self._api.HighsStatus.kError:
            raise RuntimeError(f"HiGHS refused {subject}")

    def _set(self, name: str, value: object) -> None:
        self._check(self._highs.setOptionValue(name, value), f"the option {name}={value!r}")

    def _load(self, model: Model) -> None:
        indptr, indices, data = model.matrix
        height, width = indptr.size - 1, model.costs.size
        status = self._highs.passModel(
            *(width, height, data.size),
            int(self._api.MatrixFormat.kRowwise),
            int(self._api.ObjSense.kMinimize),
            0.0,
            *(model.costs, np.zeros(width), np.full(width, model.upper)),
            *(np.full(height, model.row_lower), np.full(height, model.row_upper)),
            *(indptr, indices, data),
            np.full(width, model.integer, dtype=np.int32),
        )
        self._check(status, "the model")

    def _listen(self) -> None:
        self._highs.setCallback(self.progress.on_event, None)
        for kind in (_IMPROVED, _MILP_POLL) if self._is_milp else (_SIMPLEX_POLL, _IPM_POLL):
            self._highs.startCallback(self._api.cb.HighsCallbackType(kind))

    def _solution(self) -> Solution:
        point, statuses = self._highs.getSolution(), self._api.HighsModelStatus
        primal = np.array(point.col_value) if point.value_valid else None
        if not self._is_milp:
            return Solution(primal, np.array(point.row_dual) if point.dual_valid else None)
        status = self._highs.getModelStatus()
        if status == statuses.kInfeasible:
            return Solution(bound=math.inf)
        # After an error the reported bound is a leftover zero.
        stopped = (statuses.kTimeLimit, statuses.kInterrupt, statuses.kSolutionLimit)
        sound = status in (statuses.kOptimal, statuses.kObjectiveTarget, *stopped)
        return Solution(primal, None, self._highs.getInfo().mip_dual_bound if sound else -math.inf)
