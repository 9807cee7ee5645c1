"""An experiment, expanded and checked before any run starts."""

import json
from collections import Counter
from dataclasses import dataclass, replace

from graphopt import InputError
from graphopt.core.files import PathLike
from graphopt.core.scalars import choice

from ..arguments import located
from .grids import Variant, columns, to_json, variants
from .kinds import PolicyRecipe
from .plugins import Plugins
from .reading import opened
from .scenarios import build
from .schema import Document, Table, check_keys
from .sections import Contender, Files, Setup, contender, setup
from .simulation import Scenario, checkpoints, rehearse
from .store.keys import Keys
from .store.manifest import FORMAT_VERSION, Manifest, PolicyEntry, ScenarioEntry
from .store.sources import OwnCode

MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Experiment:
    """Scenarios and policies, in the manifest's order. Each scenario has its `Setup` beside it.

    The user's code takes part in ``own_keys``. ``own_modules`` has its modules' digests, by name.
    """

    seed: int
    setups: list[Setup]
    scenarios: list[Scenario]
    contenders: list[Contender]
    manifest: Manifest
    own_keys: set[str]
    own_modules: dict[str, str]


def load(
    source: PathLike | Table, plugins: Plugins | None = None, **overrides: int | None
) -> Experiment:
    """Load a built-in experiment, a file, or a mapping with a file's keys.

    A horizon among the overrides is every scenario's.
    """
    given = {key: value for key, value in overrides.items() if value is not None}
    with opened(source) as (table, folder):
        check_keys(table := {**table, **given}, Document)
        document, files = Document(**table).checked(), Files(folder)
        plugin_files, own = plugins or ([], {})
        contenders = [
            contender(v, document.repeats, own) for v in variants(document.policy, "policy")
        ]
        setups = [
            setup(v, document.horizon, own, files) for v in variants(document.scenario, "scenario")
        ]
        if "horizon" in given:
            if any("horizon" in each.variant.point for each in setups):
                raise InputError("a grid varies the horizon, so it cannot be overridden; edit that")
            setups = [replace(each, horizon=document.horizon) for each in setups]
        _check_names(setups, contenders)
        _check_size(setups, contenders, document.tuning_repeats)
        return _build(document, setups, contenders, files, OwnCode(plugin_files))


def _build(
    document: Document,
    setups: list[Setup],
    contenders: list[Contender],
    files: Files,
    code: OwnCode,
) -> Experiment:
    scenarios = [build(each, files) for each in setups]
    # Keys come before any rehearsal, as the user's objects may change when they run.
    keys = Keys(document.seed, code)
    policies = [
        PolicyEntry(
            *_head(c.variant), c.repeats, [*c.settings], [*map(keys.policy, c.settings.values())]
        )
        for c in contenders
    ]
    entries = [_entry(*pair, keys) for pair in zip(setups, scenarios, strict=True)]
    for each, scenario, entry in zip(setups, scenarios, entries, strict=True):
        _admit_policies(each, scenario, entry, contenders)
    for position, policy in enumerate(policies):
        if not any(position in entry.policies for entry in entries):
            reason = next(e.refusals[policy.name] for e in entries if policy.name in e.refusals)
            raise InputError(f"policy {policy.name!r} can run in no scenario: {reason}")
    definition = json.loads(to_json(document._asdict()))
    common = FORMAT_VERSION, keys.versions, definition, files.digests, document.tuning_repeats
    manifest = Manifest(*common, entries, policies)
    return Experiment(
        document.seed, setups, scenarios, contenders, manifest, keys.own, code.modules
    )


def _entry(setup: Setup, scenario: Scenario, keys: Keys) -> ScenarioEntry:
    factory = setup.environment.factory
    return ScenarioEntry(
        *_head(setup.variant),
        key=keys.scenario(setup, scenario),
        environment=setup.environment.kind or getattr(factory, "__qualname__", ""),
        problem=keys.problem(setup, scenario),
        regret=scenario.regret,
        checkpoints=checkpoints(setup.horizon).tolist(),
        policies=[],
        refusals={},
    )


def _head(variant: Variant) -> tuple[str, str, dict[str, bool | int | float | str]]:
    return variant.name, variant.section, columns(variant.point)


def _check_names(setups: list[Setup], contenders: list[Contender]) -> None:
    _check_distinct("scenario", [each.variant.name for each in setups])
    known = {name: None for each in setups for name in (each.variant.section, each.variant.name)}
    for each in contenders:
        with located(f"policy {each.variant.name!r}"):
            for name in each.scenarios:
                choice(name, "scenario", known)
    for scenario in setups:
        _check_distinct("policy", [c.variant.name for c in contenders if c.enters(scenario)])


def _check_distinct(noun: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{noun} {name!r} appears {count} times; give each its own name")


def _check_size(setups: list[Setup], contenders: list[Contender], tuning: int) -> None:
    sizes = [(c.repeats, len(c.settings)) for c in contenders for each in setups if c.enters(each)]
    runs = sum(repeats + (n * tuning if n > 1 else 0) for repeats, n in sizes)
    if runs > MAX_RUNS:
        raise InputError(f"the experiment has {runs:,} runs, and the limit is {MAX_RUNS:,}")


def _admit_policies(
    setup: Setup, scenario: Scenario, entry: ScenarioEntry, contenders: list[Contender]
) -> None:
    """Note in the entry which policies run. A few rounds of each show whether it can."""
    for position, each in enumerate(contenders):
        if not each.enters(setup):
            continue
        name = each.variant.name
        reasons = [_refusal(setup, scenario, recipe) for recipe in each.settings.values()]
        if each.optional and all(reasons):
            entry.refusals[name] = reasons[0]
        elif reason := next(filter(None, reasons), ""):
            raise InputError(f"policy {name!r} in scenario {scenario.name!r}: {reason}")
        else:
            entry.policies.append(position)
    if not entry.policies:
        why = next((f"; {name!r}: {reason}" for name, reason in entry.refusals.items()), "")
        raise InputError(f"no policy runs in scenario {scenario.name!r}{why}")


def _refusal(setup: Setup, scenario: Scenario, recipe: PolicyRecipe) -> str:
    try:
        rehearse(scenario, setup.completed(recipe), setup.horizon)
    except InputError as error:
        return str(error) or "it raised InputError"
    except (Exception, SystemExit):
        pass  # A fault in a plug-in fails its own runs, which report it, and no others.
    return ""
