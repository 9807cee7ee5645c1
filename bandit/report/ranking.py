"""Who won: in each scenario by paired differences, and overall by a geometric mean."""

import math
import statistics
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..arrays import Floats

Row: TypeAlias = dict[str, Any]

WINNING = ("best", "tie")
_ROUNDING = 1e-12  # Sums of the same terms in another order differ by less than this share.
_UNKNOWN = (math.nan, math.nan, math.nan)


def estimate(samples: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the mean, the sd and the ends of the mean's 95% interval, over the first axis."""
    values = np.asarray(samples, dtype=np.float64)
    n, unknown = len(values), np.full(values.shape[1:], np.nan)
    mean = values.mean(axis=0) if n else unknown
    if n < 2:
        return mean, unknown, unknown, unknown
    sd = values.std(axis=0, ddof=1)
    margin = stdtrit(n - 1, 0.975) * sd / math.sqrt(n)
    return mean, sd, mean - margin, mean + margin


def rank_scenario(summary: list[Row], differences: list[Row]) -> list[Row]:
    """Order one scenario's rows, and add ``rank``, ``verdict`` and ``ratio``.

    Add also ``score``, the regret by which a policy is ranked, and ``behind``, its paired
    difference from the best with the ends of that interval.
    """
    gaps = {}
    for row in differences:
        mean, low, high = (row[f"difference_{part}"] for part in ("mean", "low", "high"))
        gaps[row["policy"], row["versus"]] = mean, low, high
        gaps[row["versus"], row["policy"]] = -mean, -high, -low
    ran = [row for row in summary if math.isfinite(row["regret_mean"])]
    blank = {"rank": math.nan, "verdict": "", "ratio": math.nan, "behind": _UNKNOWN}
    absent = [row | blank for row in summary if not math.isfinite(row["regret_mean"])]
    if not ran:
        return absent
    leader = min(ran, key=lambda row: (-row["repeats"], row["regret_mean"]))
    scores = {
        row["policy"]: _score(row, leader, gaps.get((row["policy"], leader["policy"]), _UNKNOWN))
        for row in ran
    }
    ran.sort(key=lambda row: scores[row["policy"]])
    best, ranks = ran[0], _ranks(sorted(scores.values()))
    ranked = []
    for row, rank in zip(ran, ranks, strict=True):
        behind = (0.0, 0.0, 0.0) if row is best else gaps.get((row["policy"], best["policy"]))
        behind = behind or _UNKNOWN
        score, verdict = scores[row["policy"]], _verdict(rank, ranks, behind[1])
        ratio = 1.0 if rank == 1 else _ratio(score, scores[best["policy"]])
        judged = {"rank": rank, "verdict": verdict, "ratio": ratio}
        ranked.append(row | judged | {"score": score, "behind": behind})
    return ranked + absent


def overruled(ranked: list[Row]) -> bool:
    """Whether a scenario's least mean is not its best, because shared draws contradict it."""
    return any(row["rank"] > 1 and row["regret_mean"] < ranked[0]["regret_mean"] for row in ranked)


def rank_overall(scenarios: list[list[Row]], runs: list[Row]) -> list[Row]:
    """Rank policies by the geometric mean of their ratios, given each scenario's ranked rows.

    Means over different scenarios do not compare, so a policy that lacks some follows the others
    without a rank, unless every policy does. A scenario with one policy does not count, unless
    every scenario is so.
    """
    finished = [[row for row in rows if row["verdict"]] for rows in scenarios]
    counted = [rows for rows in finished if len(rows) > 1] or [rows for rows in finished if rows]
    overall: list[Row] = []
    for policy in dict.fromkeys(row["policy"] for rows in scenarios for row in rows):
        own = [row for rows in counted for row in rows if row["policy"] == policy]
        ratios = [row["ratio"] for row in own] or [math.nan]
        overall.append(
            {"policy": policy, "rank": math.nan, "ratio": statistics.geometric_mean(ratios)}
            | {"worst_ratio": max(ratios), "wins": sum(row["rank"] == 1 for row in own)}
            | {"scenarios": len(own), "out_of": len(counted), "verdict": ""}
        )
    ran = sorted((row for row in overall if row["scenarios"]), key=lambda row: row["ratio"])
    ranked = [row for row in ran if row["scenarios"] == len(counted)] or ran
    ranks = _ranks([row["ratio"] for row in ranked])
    finals: dict[tuple[str, str], dict[int, float]] = {}
    for run in runs:
        if not run["error"]:
            finals.setdefault((run["scenario"], run["policy"]), {})[run["repeat"]] = run["regret"]
    for row, rank in zip(ranked, ranks, strict=True):
        lags = _overall_lags(row["policy"], ranked[0]["policy"], counted, finals)
        row["rank"], row["verdict"] = rank, _verdict(rank, ranks, float(estimate(lags)[2]))
    rest = [row for row in ran if math.isnan(row["rank"])]
    return ranked + rest + [row for row in overall if not row["scenarios"]]


def _overall_lags(
    policy: str,
    winner: str,
    scenarios: list[list[Row]],
    finals: dict[tuple[str, str], dict[int, float]],
) -> list[float]:
    """Return, repeat by repeat, a policy's lag behind the winner, summed over the scenarios.

    Each scenario's paired difference is weighted so that its mean is the log of the two policies'
    ratio there. The sum's mean is then in proportion to the log of their overall ratio, and with
    one scenario the test is that scenario's own. A repeat is one sample, since it has the same seed
    in every scenario.
    """
    lags = []
    for rows in scenarios:
        by_policy = {row["policy"]: row for row in rows}
        if policy in by_policy and winner in by_policy:
            own, theirs = (finals[rows[0]["scenario"], name] for name in (policy, winner))
            weight = _slope(by_policy[policy], by_policy[winner])
            lags.append({r: weight * (own[r] - theirs[r]) for r in own if r in theirs})
    shared = set.intersection(*map(set, lags)) if lags else set()
    return [sum(lag[repeat] for lag in lags) for repeat in sorted(shared)]


def _slope(one: Row, other: Row) -> float:
    """Return how much the log of the ratio rises with regret, between two policies."""
    if one["rank"] == other["rank"]:
        return float(1 / one["score"] if one["score"] > 0 else 1 / max(-one["score"], 1.0))
    return float(math.log(one["ratio"] / other["ratio"]) / (one["score"] - other["score"]))


def _verdict(rank: int, ranks: list[int], low: float) -> str:
    """Judge a policy, given the lower end of the interval of its lag behind the best."""
    if rank == 1:
        return "tie" if ranks.count(1) > 1 else "best"
    return "worse" if low > 0 else "unclear"


def _score(row: Row, leader: Row, gap: tuple[float, float, float]) -> float:
    """Return what a policy is ranked by. The ``leader`` is the best of those with the most runs.

    A mean over fewer draws may be low or high by their luck alone. Where the draws that both faced
    contradict it, they decide.
    """
    difference, low, high = gap
    mean, mark = row["regret_mean"], leader["regret_mean"]
    return float(mark + difference if (low >= 0 if mean < mark else high <= 0) else mean)


def _ranks(values: list[float]) -> list[int]:
    """Number values from 1. Equal ones share a number, as in 1, 2, 2, 4."""
    return [
        next(i for i, other in enumerate(values, 1) if math.isclose(other, v, rel_tol=_ROUNDING))
        for v in values
    ]


def _ratio(regret: float, best: float) -> float:
    """Return regret over the best's, or where that is not positive, 1 plus a scaled excess."""
    excess = regret - best
    return 1 + excess / (best if best > _ROUNDING * excess else max(-best, 1.0))
