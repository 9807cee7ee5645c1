"""What the figures say, as opposed to how they look."""

from graphbandit import Results
from graphbandit.report.plots import _Painter


def painter(policies):
    return _Painter(Results(summary=[{"scenario": "s", "policy": name} for name in policies]))


def test_long_names_keep_the_grid_values_that_tell_them_apart():
    names = [f"{'a long name ' * n}(elimination=true, option={k})" for n in (4, 40) for k in (1, 2)]
    legend = painter(names).regret().legends[0].get_texts()
    ticks = painter(["first", *names]).differences().axes[0].get_yticklabels()
    for texts in legend, ticks:
        assert [text.get_text()[-9:] for text in texts] == ["option=1)", "option=2)"] * 2


def test_forty_policies_have_forty_styles():
    lines = painter(map(str, range(40))).regret().legends[0].get_lines()
    assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == 40


def test_a_lone_policy_gets_a_note_in_place_of_differences():
    (note,) = painter(["only"]).differences().axes[0].texts
    assert "no other policy" in note.get_text()
