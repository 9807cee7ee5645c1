"""Programs written against a release keep working. Each fixture was printed by its release."""

import json
from pathlib import Path

import pytest
from surface import surface

TODAY = surface()
RELEASES = sorted(Path(__file__).parent.glob("surface-*.json"))
# Defaults that are spelt otherwise today, and mean the same for every call that was possible.
RESPELT = {
    "graphbandit.SquareCBG": {"*tol=0.0001": "*tol=None"},
    "graphopt.verify": {"*tol=1e-06": "*tol=None"},
    "graphopt verify": {"*--tol=1e-06": "*--tol=None"},
}


def breaks(released, today):
    """List what a caller of the released signature could trip over."""

    def by_position(parameters):
        return [each.partition("=")[0] for each in parameters if not each.startswith("*")]

    old, new = by_position(released), by_position(today)
    faults = [] if new[: len(old)] == old else [f"the order was {old}"]
    relaxed = {each.partition("=")[0] for each in today}  # A required one may gain a default.
    faults += [f"{each} is gone" for each in released if each not in {*today, *relaxed}]
    return faults + [
        f"{each} is required" for each in today if "=" not in each and each not in released
    ]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_every_released_name_argument_and_flag_is_still_there(release):
    released = json.loads(release.read_text(encoding="utf-8"))
    assert sorted(set(released) - set(TODAY)) == []
    faults = {
        name: breaks([RESPELT.get(name, {}).get(each, each) for each in old], TODAY[name])
        for name, old in released.items()
    }
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.parametrize(
    "today",
    [
        ["b=1", "a", "*c=2"],
        ["a", "b=1"],
        ["a", "b=1", "*c=3"],
        ["a", "b=1", "*c=2", "*d"],
        ["a", "*b=1", "*c=2"],
    ],
)
def test_a_break_is_noticed(today):
    assert breaks(["a", "b=1", "*c=2"], today)
    assert not breaks(["a", "b=1", "*c=2"], ["a=0", "b=1", "*d=0", "*c=2"])
