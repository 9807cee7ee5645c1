"""The exceptions and the warning that graphopt raises."""

import sys
import warnings

from .results import DecResult

_OURS = ("graphopt.", "graphbandit.")


class InputError(ValueError):
    """An argument or a file is unusable. The message names the cause, and what to pass."""


class InputWarning(UserWarning):
    """The input has a flaw, but one that leaves the result right."""


class SolveError(RuntimeError):
    """No solver certified an answer. ``result`` holds the best point and bounds reached."""

    def __init__(self, message: str, result: DecResult) -> None:
        super().__init__(message, result)  # Both go in `args`, so that the error can be pickled.
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


def warn(message: str) -> None:
    """Issue an `InputWarning` at the nearest line outside the solvers and the bandits."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_OURS):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
