"""Point a folder at an experiment, keeping all that it holds."""

import contextlib
import itertools
import logging
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from graphopt import FeedbackGraph, InputError
from graphopt.core.errors import warn

from ...arguments import listed
from ...report.writing import FILES
from ..grids import Variant, variants
from ..kinds import PolicyRecipe, Recipe
from ..sections import contender, setup
from .folder import Folder, write_atomically
from .keys import Keys
from .manifest import Manifest, PolicyEntry, ScenarioEntry

# Format 1 wrote a user's function by its name, so only these names are sure to mean our own kinds.
_KINDS_OF_FORMAT_1 = """
    adacb-g adacb falcon squarecb squarecb-g greedy thompson linucb uniform
    finite ridge joint-ridge sklearn paper needle lower-bound inventory apple-tasting digits csv
    bandit complete cliques star random cops-and-robbers file
"""
_log = logging.getLogger("graphbandit")


def claim(root: Path, manifest: Manifest) -> Folder:
    """Make this the experiment that a folder reports. Its manifests so far stay in `history`."""
    file = root / "manifest.json"
    if not os.path.lexists(file):
        for name in (*FILES, "runs"):
            if os.path.lexists(root / name):
                raise InputError(f"{root} holds {name} but no manifest; choose another folder")
        write_atomically(file, _encoded(manifest))
        return Folder(root)
    old = Folder(root)
    for name, version in old.manifest.versions.items():
        if (now := manifest.versions.get(name, version)) != version:
            message = f"{root} was begun with {name} {version}, and this is {now}"
            warn(message)
    content = _encoded(replace(manifest, versions=old.manifest.versions))
    if content != (before := file.read_bytes()):
        kept = _remember(root, before)
        _remember(root, content)
        if old.manifest.format_version == 1:
            _adopt(old)
        write_atomically(file, content)
        _log.info(
            "The folder's last experiment is kept as %s; runs that still apply are reused", kept
        )
    return Folder(root)


def _encoded(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest))


def _remember(root: Path, content: bytes) -> Path:
    files = (root / "history" / f"manifest-{number}.json" for number in itertools.count(1))
    file = next(f for f in files if not f.exists() or (f.is_file() and f.read_bytes() == content))
    write_atomically(file, content)
    return file


def _adopt(old: Folder) -> None:
    """Copy the runs of format 1, which go by position, to the names that their definitions give."""
    stored = old.manifest
    keys = Keys(stored.experiment.get("seed", 0), stored.files)
    scenarios = [_scenario(keys, *pair) for pair in _paired(stored, "scenario", stored.scenarios)]
    policies = [_policy(keys, *pair) for pair in _paired(stored, "policy", stored.policies)]
    new = Folder(old.path, replace(stored, scenarios=scenarios, policies=policies))
    for scenario, policy in old.cells():
        for setting, phase in itertools.product(range(len(policies[policy].keys)), ("tune", "run")):
            if scenarios[scenario].key and policies[policy].keys[setting]:
                for key in old.keys(phase, scenario, policy, setting):
                    if not new.file(key).exists() and (record := old.load(key)):
                        new.save(key, record)
    left = [s.name for s in scenarios if not s.key] + [p.name for p in policies if "" in p.keys]
    if left:
        _log.info(
            "Earlier runs of %s are kept but not reused: they come from code of your own, which "
            "that release did not record, or from code that has been corrected since",
            listed([repr(name) for name in left]),
        )


def _paired(stored: Manifest, key: str, entries: list[Any]) -> list[tuple[Any, Variant | None]]:
    """Pair each entry with the variant that it was made from, where the names bear that out."""
    found: dict[str, Variant] = {}
    with contextlib.suppress(InputError, TypeError, KeyError):
        found = {variant.name: variant for variant in variants(stored.experiment[key], key)}
    return [(entry, found.get(entry.name)) for entry in entries]


def _scenario(keys: Keys, entry: ScenarioEntry, variant: Variant | None) -> ScenarioEntry:
    """Give an entry its key, or an empty one if its runs may not be what they would be today."""
    with contextlib.suppress(InputError, KeyError, TypeError):
        if variant is not None:
            graph = variant.table.get("graph")
            if isinstance(graph, dict) and graph.keys() == {"labels", "matrix"}:
                graph = FeedbackGraph(graph["matrix"], add_self_loops=False, labels=graph["labels"])
            variant = variant._replace(table={**variant.table, "graph": graph})
            read = setup(variant, entry.checkpoints[-1], {})
            if _unchanged(read.environment) and _unchanged(read.graph):
                return replace(entry, key=keys.scenario(read))
    return replace(entry, key="")


def _policy(keys: Keys, entry: PolicyEntry, variant: Variant | None) -> PolicyEntry:
    """The same for each setting of a policy."""
    recipes: dict[str, PolicyRecipe] = {}
    with contextlib.suppress(InputError):
        recipes = contender(variant, entry.repeats, {}).settings if variant else {}
    sure = {name: r for name, r in recipes.items() if _unchanged(r.policy) and _unchanged(r.oracle)}
    return replace(entry, keys=[keys.policy(sure[s]) if s in sure else "" for s in entry.settings])


def _unchanged(recipe: object) -> bool:
    """Whether this part of a run still does what it did in the release that wrote format 1."""
    if not isinstance(recipe, Recipe):
        return True
    given = recipe.options
    if recipe.kind == "adacb-g":  # Option 1 could explore more than alpha actions.
        return given.get("option", 1) != 1 or given.get("elimination") is False
    if recipe.kind == "csv":  # Ridge was biased on large features.
        return given.get("standardize") is not False
    if recipe.kind == "file":  # Some files of these formats were misread.
        forms = f"{given['path']}.{given.get('format')}".lower().split(".")
        return not {"gml", "graphml"} & set(forms)
    return recipe.kind in _KINDS_OF_FORMAT_1.split()
