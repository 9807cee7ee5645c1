"""What the figures say, and that it can be read."""

import io

import matplotlib as mpl
import pytest

from graphbandit.experiments.experiment import load

ENDS = ("low", "high")
SPREAD = [0.8, 0.9, 1.0, 1.1, 1.2]


def around(*means, repeats=5):
    return {f"p{i}": [mean * x for x in SPREAD[:repeats]] for i, mean in enumerate(means)}


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_long_names_keep_the_grid_values_that_tell_them_apart(made):
    names = [f"{'a long name ' * n}(elimination=true, option={k})" for n in (4, 40) for k in (1, 2)]
    results = made({"s": {name: [i] for i, name in enumerate(names)}})
    ticks = [text.get_text() for text in results.figure("differences").axes[0].get_yticklabels()]
    for texts in legend(results.figure()), ticks:
        assert [text[-9:] for text in texts] == ["option=1)", "option=2)"] * 2


def test_the_most_policies_have_a_look_each(made):
    lines = made({"s": around(*range(64), repeats=1)}).figure().axes[0].lines
    assert len({(line.get_color(), line.get_marker()) for line in lines}) == 64


def test_a_policy_keeps_its_colour_in_a_choice(made):
    results = made({"s": around(1, 2, 3), "t": around(1, 2, 3)})
    (axes,) = results.figure(policies=["p2", "p0"], scenarios="t").axes
    whole = {line.get_label(): line.get_color() for line in results.figure().axes[0].lines}
    assert axes.get_title("left") == "t"
    assert [(x.get_label(), x.get_color()) for x in axes.lines] == [
        (name, whole[name]) for name in ("p2", "p0")
    ]


def test_equal_curves_have_their_markers_in_different_places(made):
    first, second = made({"s": around(5, 5)}).figure().axes[0].lines
    assert first.get_marker() != second.get_marker()
    assert first.get_markevery()[0] != second.get_markevery()[0]


def test_bands_need_repeats_and_are_the_intervals_above_zero(made):
    assert not made({"s": around(1, 1000, repeats=3)}).figure().axes[0].collections
    results = made({"s": {"good": SPREAD, "erratic": [0, 0, 0, 0, 5000]}})
    (axes,) = results.figure().axes
    good, erratic = (band.get_paths()[0].vertices for band in axes.collections)
    assert axes.get_yscale() == "symlog"
    assert set(good[good[:, 0] == 10, 1]) == {results.summary[0][f"regret_{e}"] for e in ENDS}
    assert set(erratic[erratic[:, 0] == 10, 1]) == {0, results.summary[1]["regret_high"]}


@pytest.mark.parametrize("name", ["regret", "differences"])
def test_panels_share_a_scale_only_if_they_are_of_one_problem(made, name):
    finals = {"a": around(1, 2), "b": around(1.5, 3), "c": around(1000, 2000)}
    results = made(finals, {"a": {"n": 1}, "b": {"n": 2}}, problems={"c": "a"})
    figure = results.figure(name)
    figure.draw_without_rendering()
    probe = [(1, 1), (3, 3)]  # Equal limits could hide a linear scale beside a logarithmic one.
    a, b, c = ((axes.transData - axes.transAxes).transform(probe).round(9) for axes in figure.axes)
    assert a.tolist() == c.tolist() != b.tolist()
    for axes in figure.axes:
        corners = (axes.transData - axes.transAxes).transform(axes.dataLim.get_points())
        shares = corners[:, int(name == "regret")]
        assert 0 < shares[0] < 0.1 < shares[1] < 1


def test_the_problem_is_the_environment_the_horizon_and_the_kind_of_regret():
    base = {"environment": "needle", "graph": "star"}
    same = [{}, {"graph": "bandit"}, {"delay": 2}, {"environment": {"kind": "needle", "gap": 0.1}}]
    others = [
        {"environment": {"kind": "needle", "gap": 1}},
        {"horizon": 3},
        {"regret": "best-fixed"},
    ]
    scenarios = [base | change for change in same + others]
    plan = load({"horizon": 2, "scenario": scenarios, "policy": ["uniform"]})
    found = [entry.problem for entry in plan.manifest.scenarios]
    assert [found.index(problem) for problem in found] == [0, 0, 0, 0, 4, 5, 6]


@pytest.mark.parametrize("names", [["a", "b"], [f"{'a long name ' * 3}{i}" for i in range(20)]])
def test_the_legend_the_panel_and_the_note_lie_apart_within_the_figure(made, names):
    figure = made({"s": {name: [i] for i, name in enumerate(names)}}).figure()
    figure.draw_without_rendering()
    key, panel, note = (x.get_tightbbox() for x in (*figure.legends, *figure.axes, *figure.texts))
    assert 0 <= note.y0 < note.y1 <= panel.y0 < panel.y1 <= key.y0 < key.y1 <= figure.bbox.y1
    assert 0 <= key.x0 < key.x1 <= figure.bbox.x1
    assert panel.height > 3 * figure.dpi


def test_negative_regret_is_in_view(made):
    for means in (-3, 5), (-3, 0, 5000):
        low, high = made({"s": around(*means)}).figure().axes[0].get_ylim()
        assert low < -3 < means[-1] < high


def test_one_bad_policy_leaves_room_for_the_close_ones(made):
    (axes,) = made({"s": around(10, 13, 20, 20_000)}).figure("differences").axes
    dots = [line.get_xydata()[0] for line in axes.lines if line.get_marker() == "o"]
    assert [x for x, _ in dots] == pytest.approx([3, 10, 19_990])
    near, next_, _ = (axes.transData - axes.transAxes).transform(dots)[:, 0]
    assert next_ - near > 0.05


def test_a_lone_policy_gets_a_note_in_place_of_differences(made):
    (note,) = made({"s": {"only": [1]}}).figure("differences").texts
    assert "no other policy" in note.get_text()


def test_a_grid_is_drawn_against_its_number(made):
    grids = {"big": {"environment.actions": 40}, "small": {"environment.actions": 10}}
    (axes,) = made({"big": around(7), "small": around(3)}, grids).figure("grid").axes
    assert axes.get_xlabel() == "actions"
    assert axes.lines[0].get_xydata().ravel() == pytest.approx([10, 3, 40, 7])


@pytest.mark.parametrize("name", ["ranking", "regret", "differences"])
def test_a_figure_saved_later_has_no_mathtext_and_leaves_settings_alone(made, name):
    before = dict(mpl.rcParams)
    figure = made({r"$\a{$": {r"$\b{$": [1, 2], "_c": [300, 400]}}).figure(name)
    assert dict(mpl.rcParams) == before
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file := io.StringIO(), format="svg")
    assert all(f">{text}<" in file.getvalue() for text in (r"$\a{$", r"$\b{$", "_c"))


def test_a_font_of_matplotlibs_is_used_or_else_the_letter_is_spelled_out(made):
    script_g, nowhere = (
        "\u210a",
        "\U000e0fff",
    )  # Of matplotlib's own fonts, only STIX has the first.
    figure = made({"s": {script_g: [1], nowhere: [2]}}).figure()
    assert legend(figure) == [script_g, r"\U000e0fff"]
    assert figure._repr_png_().startswith(b"\x89PNG")  # A missing glyph would warn.
