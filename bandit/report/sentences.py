"""How the report writes names and numbers, and the sentences that give its answer."""

import math
import textwrap
import unicodedata

from rich.cells import cell_len

from .ranking import WINNING, Row
from .tables import Tables, grouped

MAKER = "graphbandit report"  # Each figure's file is signed with this.
_KINDS = {
    "per-round": "against each round's best action",
    "best-fixed": "against the best fixed action",
}


def printable(text: str) -> str:
    """Spell out control characters, which could drive a terminal or break a line."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def wrapped(text: str, width: int) -> list[str]:
    """Break text into lines, allowing for the letters that take two places."""
    letters = width * len(text) // max(cell_len(text), 1)
    return textwrap.wrap(text, max(letters, 1), break_on_hyphens=False)


def number(value: float) -> str:
    """Write a regret or a time to about three digits."""
    if math.isnan(value):
        return "-"
    if abs(value) >= 1e12 or 0 < abs(value) < 1:
        return f"{value:#.2g}"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value + 0.0:.1f}"


def times(ratio: float) -> str:
    """Write a ratio to the best."""
    return f"{ratio:.2f}" if ratio < 9.995 else number(ratio)


def headline(tables: Tables) -> str:
    """Give the answer in a sentence."""
    leaders = [row for row in tables.overall if row["rank"] == 1]
    if not leaders:
        return "No run has finished."
    names, first = joined([row["policy"] for row in leaders]), leaders[0]
    if sum(row["scenarios"] > 0 for row in tables.overall) == 1:
        return f"Only {names} has finished runs, so there is nothing to compare."
    if len(tables.scenarios) == 1:
        answer = f"{names} {'tie for' if leaders[1:] else 'has'} the least regret."
    elif leaders[1:]:
        answer = f"{names} tie for first overall, at {times(first['ratio'])} times the best regret."
    elif first["wins"] == len(tables.scenarios):
        answer = f"{names} is first overall, with the least regret in every scenario."
    else:
        answer = (
            f"{names} is first overall, with the least regret in {first['wins']} of "
            f"{first['out_of']} scenarios and {times(first['ratio'])} times the best in geometric "
            "mean."
        )
    if close := [row["policy"] for row in tables.overall if row["verdict"] == "unclear"]:
        answer += f" These runs cannot tell {joined(close)} from the best."
    return answer


def regret_kind(scenarios: list[Row]) -> str:
    """Say what regret is counted against."""
    kinds = grouped(scenarios, "regret_kind")
    *others, usual = sorted(kinds, key=lambda kind: len(kinds[kind]))
    if not others:
        return _KINDS[usual]
    mixed = grouped(kinds[usual], "section")  # Any other grid goes by its one name.
    names = [r["scenario" if r["section"] in mixed else "section"] for r in kinds[others[0]]]
    return (
        f"{_KINDS[others[0]]} in {joined([*dict.fromkeys(names)])}, and elsewhere {_KINDS[usual]}"
    )


def runs_averaged(tables: Tables) -> str:
    """Say how many runs the means are of."""
    counts = sorted({row["repeats"] for row in tables.summary if row["repeats"]}) or [0]
    span = f"{counts[0]} to {counts[-1]}" if counts[1:] else str(counts[0])
    return "the mean of 1 run" if counts == [1] else f"the mean of {span} runs"


def notes(tables: Tables) -> list[str]:
    """Say how to read the rankings, as far as these results need it."""
    lines = [f"Pseudo-regret is counted {regret_kind(tables.scenarios)}. Lower is better."]
    if any(row["verdict"] == "unclear" for row in tables.ranking + tables.overall):
        lines.append(
            "Unclear: these runs cannot tell it from the best, since the 95% interval of their "
            "paired difference is not above zero, or there is only one pair."
        )
    if len({row["repeats"] for row in tables.summary} - {0}) > 1:
        lines.append(
            "Some means are of fewer runs. Where the draws that such a policy shared with the "
            "leader contradict its mean, they decide its rank."
        )
    if any(row["verdict"] in WINNING and row["regret_mean"] <= 0 for row in tables.ranking):
        lines.append(
            "Where the best regret b is not positive, the ratio of a regret r is "
            "1 + (r - b) / max(|b|, 1)."
        )
    if len(tables.scenarios) > 1 and any(r["scenarios"] < r["out_of"] for r in tables.overall):
        lines.append(
            "A policy that lacks some scenarios is averaged over its own, and is not ranked "
            "against those that ran in all."
        )
    if missing := sum(row["missing"] for row in tables.summary):
        lines.append(f"Runs that failed or are not done, and so are in no mean: {missing:,}.")
    return lines


def failure_lines(tables: Tables) -> list[str]:
    """Name each failed run, with its error."""
    return [
        f"{row['scenario']} / {row['policy']}"
        + (f" / tuning {row['setting']}" if row["phase"] == "tune" else "")
        + f" / repeat {row['repeat']}: {row['error']}"
        for row in tables.failures
    ]


def joined(names: list[str]) -> str:
    """Join names, with semicolons if they hold commas."""
    if any("," in name for name in names):
        return "; ".join(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
