"""The report's tables as plain text, for the terminal, the page and LaTeX alike."""

import math
from typing import NamedTuple

from ..experiments.graph_bounds import QUANTITIES
from .ranking import WINNING, Row
from .sentences import joined, number, regret_kind, times
from .sweeps import Sweep
from .tables import Tables, grouped, standings


class Table(NamedTuple):
    """A table of text. ``align`` has an ``l`` or an ``r`` for each column.

    ``verdicts`` holds the verdict of each cell, by row and column, that is to be marked.
    """

    title: str
    header: list[str]
    align: str
    rows: list[list[str]]
    verdicts: dict[tuple[int, int], str] = {}  # noqa: RUF012


def answer(tables: Tables) -> list[Table]:
    """Return the overall ranking and each scenario's winners, if there are several scenarios."""
    if len(tables.scenarios) < 2:
        return []
    ranks = _places(tables.overall)
    overall = [
        [
            *(rank, row["policy"], times(row["ratio"]), times(row["worst_ratio"])),
            *(str(row["wins"]), f"{row['scenarios']} of {row['out_of']}"),
        ]
        for rank, row in zip(ranks, tables.overall, strict=True)
    ]
    header = ["rank", "policy", "geometric mean", "worst", "wins", "scenarios"]
    marks = {(i, 1): row["verdict"] for i, row in enumerate(tables.overall)}
    winners = []
    for scenario, rows in grouped(tables.ranking, "scenario").items():
        best = [row["policy"] for row in rows if row["verdict"] in WINNING]
        close = [row["policy"] for row in rows if row["verdict"] == "unclear"]
        winners.append([scenario, ("tie: " if best[1:] else "") + joined(best), joined(close)])
    roles = ["scenario", "best", "unclear: cannot be told from it"]
    return [
        Table("Overall: regret over each scenario's best", header, "llrrrr", overall, marks),
        Table("The best in each scenario", roles, "lll", winners),
    ]


def rankings(tables: Tables) -> list[Table]:
    """Return a table for each scenario, with its policies from best to worst."""
    seconds = {(r["scenario"], r["policy"]): r["seconds_per_decision"] for r in tables.timing}
    header = ["rank", "policy", "regret", "sd", "95% interval", "runs", "us/round"]
    details = {
        row["scenario"]: f": regret {regret_kind([row])} after {row['horizon']:,} rounds"
        for row in tables.scenarios
    }
    found = []
    for scenario, ranked in standings(tables).items():
        rows = [
            [
                rank,
                f"{row['policy']} [{row['setting']}]" if row["setting"] else row["policy"],
                number(row["regret_mean"]),
                number(row["regret_sd"]),
                _interval(row, "regret"),
                _runs(row),
                number(1e6 * seconds.get((scenario, row["policy"]), math.nan)),
            ]
            for rank, row in zip(_places(ranked), ranked, strict=True)
        ]
        marks = {(i, 1): row["verdict"] for i, row in enumerate(ranked)}
        found.append(Table(scenario + details[scenario], header, "llrrrrr", rows, marks))
    return found


def final_regrets(tables: Tables, title: str, corner: str, heads: dict[str, str]) -> Table:
    """Return a row for each policy and a column for each scenario, given its heading."""
    cells = {(r["policy"], s): r for s, rows in standings(tables).items() for r in rows}
    policies = [p for p in grouped(tables.summary, "policy") if any((p, s) in cells for s in heads)]
    rows, verdicts = [[policy] for policy in policies], {}
    for i, policy in enumerate(policies):
        for j, scenario in enumerate(heads, 1):
            row = cells.get((policy, scenario))
            rows[i].append(_with_margin(row) if row else "")
            verdicts[i, j] = row["verdict"] if row else ""
    return Table(title, [corner, *heads.values()], "l" + "r" * len(heads), rows, verdicts)


def sweep_table(tables: Tables, sweep: Sweep) -> Table:
    """Return final regret against the number that a grid varies."""
    heads = {scenario: f"{value:.12g}" for scenario, value in sweep.values.items()}
    return final_regrets(tables, f"{sweep.title}: regret against {sweep.key}", sweep.label, heads)


def graphs_table(tables: Tables) -> Table:
    """Return the numbers of each fixed graph, or their bounds where those did not meet in time."""
    rows = [
        [row["scenario"], *(_bounds(row["graph_bounds"].get(name)) for name in QUANTITIES)]
        for row in tables.scenarios
        if row["graph_bounds"]
    ]
    header = [name.removesuffix("_number").replace("_", " ") for name in QUANTITIES]
    return Table("Each fixed graph's numbers", ["scenario", *header], "lrrrr", rows)


def differences_table(tables: Tables) -> Table:
    """Return each policy's regret minus each later one's, on the same draws."""
    rows = [
        [
            *(row[key] for key in ("scenario", "policy", "versus")),
            _winner(row),
            str(row["repeats"]),
            number(row["difference_mean"]),
            _interval(row, "difference"),
        ]
        for row in tables.differences
    ]
    header = ["scenario", "policy", "versus", "lower regret", "pairs", "difference", "95% interval"]
    return Table("Every pair", header, "llllrrr", rows)


def tuning_table(tables: Tables) -> Table:
    """Return each setting's regret on the tuning seeds."""
    rows = [
        [
            *(row[key] for key in ("scenario", "policy", "setting")),
            "chosen" if row["chosen"] else "",
            str(row["repeats"]),
            number(row["regret_mean"]),
        ]
        for row in tables.tuning
    ]
    header = ["scenario", "policy", "setting", "", "runs", "regret"]
    return Table("Tuning, on seeds of its own", header, "llllrr", rows)


def refusals_table(tables: Tables) -> Table:
    """Return why each optional policy was left out of a scenario."""
    rows = [[s["scenario"], *pair] for s in tables.scenarios for pair in s["refusals"].items()]
    return Table("Policies left out", ["scenario", "policy", "reason"], "lll", rows)


def _bounds(bounds: tuple[float, float] | None) -> str:
    if bounds is None:
        return "-"
    low, high = (f"{round(bound, 2):,.10g}" for bound in bounds)
    return low if low == high else f"{low} to {high}"


def _places(rows: list[Row]) -> list[str]:
    ranks = [row["rank"] for row in rows]
    return ["-" if math.isnan(r) else f"{r} tie" if ranks.count(r) > 1 else str(r) for r in ranks]


def _runs(row: Row) -> str:
    done, missing = row["repeats"], row["missing"]
    return f"{done} of {done + missing}" if missing else str(done)


def _with_margin(row: Row) -> str:
    mean, margin = row["regret_mean"], row["regret_high"] - row["regret_mean"]
    digits = 0 if abs(mean) >= 99.95 else 1  # The margin gets no more decimals than the mean.
    spread = f"{margin:,.{digits}f}" if 1 <= abs(mean) < 1e12 else number(margin)
    text = number(mean) + ("" if math.isnan(margin) else f" ± {spread}")
    return f"{text} ({_runs(row)})" if row["missing"] else text


def _interval(row: Row, name: str) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return "-" if math.isnan(low) else f"{number(low)} to {number(high)}"


def _winner(row: Row) -> str:
    if row["difference_mean"] == 0:
        return "tie"
    if row["difference_high"] < 0:
        return str(row["policy"])
    return str(row["versus"]) if row["difference_low"] > 0 else "unclear"
