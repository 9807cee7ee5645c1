"""Figures of the outcome: every final regret at a glance, and differences from the best."""

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..ranking import WINNING, Row, overruled
from ..sentences import number, regret_kind, runs_averaged, times
from ..tables import Tables, problems, standings
from .panels import LINE, WIDTH, Sheet, add_key, blank, columns_for, inches, lines, panels
from .scales import Panel, share_scales
from .style import FAMILY, Style

_SHADES = LinearSegmentedColormap.from_list("ratio", ["#f7fbff", "#9ecae1", "#1c5a9c"])
_DARKEST = 100  # The ratio to the best from which all shades are alike.


def ranking(tables: Tables, style: Style) -> Figure:
    """Draw final regret as a table, shaded by its ratio to the best of its scenario."""
    ranked, policies = standings(tables), [row["policy"] for row in tables.overall]
    if not tables.curves:
        return blank("No run has finished.")
    # Each line is a label, a height and cells. The overall one stands apart.
    board = []
    for i, (name, own) in enumerate(ranked.items()):
        cells = [(row, number(row["regret_mean"])) for row in own if row["verdict"]]
        board.append((style.label(name, 36), float(i), cells))
    if len(ranked) > 1:
        cells = [(row, _overall_text(row)) for row in tables.overall if row["scenarios"]]
        board.append(("overall: geometric mean ratio", len(ranked) + 0.3, cells))
    rows, heights = [label for label, _, _ in board], [y for _, y, _ in board]
    figure, axes = _board(rows, [style.label(p, 26 if len(policies) > 5 else 13) for p in policies])
    ratios = [row["ratio"] for own in ranked.values() for row in own if row["verdict"]]
    norm = LogNorm(1, min(max(2, *ratios), _DARKEST), clip=True)
    for _, y, cells in board:
        for row, text in cells:
            x, shade = policies.index(row["policy"]), float(norm(row["ratio"]))
            _cell(axes, x, y, text, row["verdict"], shade)
    axes.set_yticks(heights, rows)
    axes.set(xlim=(-0.5, len(policies) - 0.5), ylim=(heights[-1] + 0.5, -0.5))
    add_key(figure, style, [], _ranking_note(tables, ranked))
    return figure


def _overall_text(row: Row) -> str:
    ratio = times(row["ratio"])
    return ratio if row["scenarios"] == row["out_of"] else f"({ratio})"


def _cell(axes: Axes, x: int, y: float, text: str, verdict: str, shade: float) -> None:
    axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=_SHADES(shade), ec="white", lw=1))
    look = {"color": "white" if shade > 0.72 else "black"}
    if verdict in WINNING:
        axes.add_patch(Rectangle((x - 0.46, y - 0.42), 0.92, 0.84, fill=False, lw=0.8))
        look["weight"] = "bold"
    elif verdict == "unclear":
        text += "†"
    axes.text(x, y, text, look, ha="center", va="center_baseline", size=7.5, family=FAMILY)


def _ranking_note(tables: Tables, ranked: dict[str, list[Row]]) -> str:
    note = f"Final regret {regret_kind(tables.scenarios)}: {runs_averaged(tables)}. "
    note += "Darker is further from the row's best, which is boxed."
    if any(map(overruled, ranked.values())):
        note += " A lesser mean of fewer runs is not boxed if it lost on the draws that both faced."
    if any(row["verdict"] == "unclear" for row in tables.ranking + tables.overall):
        note += " A † marks one that paired differences cannot tell from the best."
    if len(ranked) > 1 and any(0 < row["scenarios"] < row["out_of"] for row in tables.overall):
        note += " In brackets: over only the scenarios in which it ran."
    if missing := sum(row["missing"] for row in tables.summary):
        note += f" Runs that failed or are not done: {missing:,}."
    return note


def _board(rows: list[str], columns: list[str]) -> tuple[Figure, Axes]:
    """Return bare axes with room for these labels, and the columns' labels on top."""
    left, slanted = inches(rows), len(columns) > 5
    width = max(WIDTH, left + max(0.48, 0.23 * lines(columns)) * len(columns) + 0.5)
    top = LINE * lines(columns) + (0.65 * inches(columns) if slanted else 0)
    height = top + len(rows) * (LINE * lines(rows) + 0.11) + 0.25
    figure = Sheet(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot(frame_on=False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=8)
    axes.set_xticks(range(len(columns)), columns)
    if slanted:
        axes.set_xticklabels(columns, rotation=40, ha="left", rotation_mode="anchor")
    return figure, axes


def differences(tables: Tables, style: Style) -> Figure:
    """Draw each policy's regret minus that of the scenario's best, with its paired interval."""
    ranked = {s: own for s, own in standings(tables).items() if own[1:] and own[1]["verdict"]}
    if not ranked:
        return blank("There is no other policy with finished runs to compare with.")
    policies = [row["policy"] for row in tables.overall if row["scenarios"]]
    labels = [style.label(policy, 32) for policy in policies]
    across = columns_for(len(ranked))
    height = 0.4 + len(labels) * (LINE * lines(labels) + (0.0 if len(ranked) > 9 else 0.04))
    figure, axes = panels(style, list(ranked), across, height, margin=inches(labels))
    problem, shown = problems(tables), []
    for i, (panel, (scenario, own)) in enumerate(zip(axes, ranked.items(), strict=True)):
        panel.axvline(0, color="black", linewidth=0.6, zorder=1)
        finished = [row for row in own if row["verdict"]]
        for row in finished:
            _whisker(panel, row, policies.index(row["policy"]), style.looks[row["policy"]]["color"])
        # A difference needs no room of its own if it is lost in its interval.
        marks = [max(abs(row["behind"][0]), row["behind"][2]) for row in finished]
        shown.append(Panel(panel, problem[scenario], marks))
        panel.set_yticks(range(len(labels)), [""] * len(labels) if i % across else labels)
        panel.set_ylim(len(labels) - 0.4, -0.6)
        panel.tick_params(axis="y", length=0)
        panel.spines["left"].set_visible(False)
        panel.grid()
        panel.set_xlabel("regret minus the best's" if i + across >= len(axes) else "")
    note = "Paired differences with 95% intervals. A star marks the best, and a hollow circle one"
    note += " that cannot be told from it. An interval that passes zero ends in an arrow."
    add_key(figure, style, [], note + share_scales(shown, "x"))
    return figure


def _whisker(axes: Axes, row: Row, y: int, colour: str) -> None:
    mean, low, high = row["behind"]
    if row["verdict"] in WINNING:
        axes.plot(0, y, "*", color=colour, markersize=9)
        return
    end = max(low, min(mean, 0))
    axes.plot([end, high], [y, y], color=colour, marker=4, markevery=[0] if low < 0 else [])
    face = colour if row["verdict"] == "worse" else "white"
    axes.plot(mean, y, "o", color=colour, mfc=face, mew=0.9, ms=3.8, label=row["policy"])
