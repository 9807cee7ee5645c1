"""How figures are written for people, in the terminal and in the page alike."""

import math
import unicodedata
from typing import NamedTuple

from .results import Results, Row


class Grid(NamedTuple):
    """A table of text. Its first ``labels`` columns are names, and the rest are figures."""

    header: list[str]
    labels: int
    rows: list[list[str]]


def printable(text: str) -> str:
    """Spell out control characters, which could drive a terminal or break a line."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def summary_grid(results: Results) -> Grid:
    """Final regret, with its spread and the time per decision."""
    seconds = {(r["scenario"], r["policy"]): r["seconds_per_decision"] for r in results.timing}
    rows = [
        [
            row["scenario"],
            f"{row['policy']} [{row['setting']}]" if row["setting"] else row["policy"],
            f"{row['repeats']} of {row['repeats'] + row['missing']}"
            if row["missing"]
            else str(row["repeats"]),
            _figure(row["regret_mean"]),
            _figure(row["regret_sd"]),
            _interval(row, "regret"),
            _figure(1e6 * seconds.get((row["scenario"], row["policy"]), math.nan)),
        ]
        for row in results.summary
    ]
    return Grid(["scenario", "policy", "runs", "regret", "sd", "95% interval", "us/round"], 2, rows)


def differences_grid(results: Results) -> Grid:
    """Each policy's regret minus each later one's, on the same draws."""
    rows = [
        [
            *(row[key] for key in ("scenario", "policy", "versus")),
            _winner(row),
            str(row["repeats"]),
            _figure(row["difference_mean"]),
            _interval(row, "difference"),
        ]
        for row in results.differences
    ]
    header = ["scenario", "policy", "versus", "lower regret", "pairs", "difference", "95% interval"]
    return Grid(header, 4, rows)


def tuning_grid(results: Results) -> Grid:
    """Each setting's regret on the tuning seeds."""
    rows = [
        [
            *(row[key] for key in ("scenario", "policy", "setting")),
            "chosen" if row["chosen"] else "",
            str(row["repeats"]),
            _figure(row["regret_mean"]),
        ]
        for row in results.tuning
    ]
    return Grid(["scenario", "policy", "setting", "", "runs", "regret"], 4, rows)


def failure_lines(results: Results) -> list[str]:
    """Name each failed run, with its error."""
    return [
        f"{row['scenario']} / {row['policy']}"
        + (f" / tuning {row['setting']}" if row["phase"] == "tune" else "")
        + f" / repeat {row['repeat']}: {row['error']}"
        for row in results.failures
    ]


def _figure(value: float) -> str:
    if math.isnan(value):
        return "-"
    if abs(value) >= 1e12 or 0 < abs(value) < 0.1:
        return f"{value:.2g}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}"


def _interval(row: Row, name: str) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return "-" if math.isnan(low) else f"{_figure(low)} to {_figure(high)}"


def _winner(row: Row) -> str:
    if row["difference_high"] < 0:
        return str(row["policy"])
    return str(row["versus"]) if row["difference_low"] > 0 else "unclear"
