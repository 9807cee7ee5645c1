"""What a comparison returns: its tables, as rows, frames and figures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from graphopt import InputError
from graphopt.core.scalars import choice

from ..experiments.store.folder import Folder
from .page import notebook
from .ranking import Row
from .sweeps import sweeps
from .tables import COLUMNS, Tables, columns, fill, grouped, restricted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FIGURES = ("ranking", "grid", "regret", "differences", "traces")
_Names: TypeAlias = str | Iterable[str] | None


@dataclass(frozen=True)
class Results(Tables):
    """The tables of a comparison. Each is a list of dicts, with NaN for an empty number.

    Attributes
    ----------
    summary, runs, differences, curves, timing, tuning, ranking
        The rows of each CSV file. ``low`` and ``high`` bound a 95% Student interval for a mean.
    overall
        The policies by their ``rank`` across scenarios. ``ratio`` is the geometric mean of regret
        over each scenario's best, in the ``scenarios`` where it ran, ``out_of`` those that count.
        The ``verdict`` is ``unclear`` if the runs cannot tell the policy from the first.
    failures
        The ``scenario``, ``policy``, ``setting``, ``phase``, ``repeat`` and ``error`` of each
        failed run.
    scenarios
        Each ``scenario`` with its ``section``, ``grid``, ``horizon``, ``regret_kind``, kind of
        ``environment``, the ``refusals`` of optional policies, and ``graph_bounds``: for a fixed
        graph, the bounds on its independence and domination numbers. Scenarios with the same
        environment, horizon and kind of regret have the same ``problem``.
    policies
        Each ``policy`` with its ``section`` and ``grid``.

    Examples
    --------
    >>> import tempfile, graphbandit
    >>> scenario = {"environment": {"kind": "needle", "actions": 6}, "graph": "star"}
    >>> experiment = {"horizon": 20, "scenario": [scenario], "policy": ["uniform"]}
    >>> with tempfile.TemporaryDirectory() as out:
    ...     results = graphbandit.compare(experiment, out, repeats=2, jobs=1)
    >>> results.scenarios[0]["graph_bounds"]["independence_number"]
    (5.0, 5.0)
    """

    def frame(
        self, table: str = "summary", *, policies: _Names = None, scenarios: _Names = None
    ) -> "pd.DataFrame":
        """Return a table as a pandas frame.

        ``policies`` and ``scenarios`` choose some by name, in that order, and ranks are then among
        those alone. The name of a scenario or policy with a grid stands for all its variants.

        Raises
        ------
        InputError
            If the table or a name is unknown.
        ImportError
            If pandas is not installed.
        """
        table = choice(table, "table", [*COLUMNS, "overall", "failures"])
        rows = getattr(self._among(policies, scenarios), table)
        try:
            import pandas as pd
        except ImportError:
            raise ImportError("frames need pandas: pip install 'graphopt[pandas]'") from None
        return pd.DataFrame(rows, columns=columns(self, table))

    def figure(
        self, name: str = "regret", *, policies: _Names = None, scenarios: _Names = None
    ) -> "Figure":
        """Return a matplotlib figure: ranking, grid, regret, differences or traces.

        ``policies`` and ``scenarios`` choose as for `frame`, and each policy keeps its colour.

        Raises
        ------
        InputError
            If a name is unknown, or ``grid`` is asked of scenarios with no grid over a number.
        """
        from .figures.catalogue import figure

        name, chosen = choice(name, "figure", FIGURES), self._among(policies, scenarios)
        if name == "grid" and not sweeps(chosen.scenarios):
            raise InputError("the figure 'grid' needs scenarios from a grid over a number")
        return figure(name, chosen, self)

    def _repr_html_(self) -> str:
        return notebook(self)

    def _among(self, policies: _Names, scenarios: _Names) -> "Results":
        if policies is None and scenarios is None:
            return self
        return restricted(
            self,
            _names(policies, "policy", self.policies),
            _names(scenarios, "scenario", self.scenarios),
        )


def tabulate(folder: Folder) -> Results:
    """Work out every table from the runs that the folder holds."""
    results = Results()
    fill(results, folder)
    return results


def _names(given: _Names, kind: str, rows: list[Row]) -> list[str]:
    known = list(grouped(rows, kind))
    if given is None:
        return known
    asked = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not asked:
        raise InputError(f"choose at least one {kind}, or give None for all")
    meanings = {name: [name] for name in known}
    for section, variants in grouped(rows, "section").items():
        meanings[section] = list(grouped(variants, kind))
    return [name for one in asked for name in meanings[choice(one, kind, meanings)]]
