"""The keys under which runs are saved: digests of all that defines a run, and of nothing else.

Names, positions, the number of repeats and a file's place are no part of a key. Keys belong to the
stored format: a release that changes what a kind computes must change that kind's key.
"""

import hashlib
import inspect
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from ..kinds import PolicyRecipe, Recipe
from ..schema import Distortion, Feedback
from ..sections import Setup
from ..simulation import Scenario, checkpoints
from .fingerprints import fingerprint

# For a value that runs have changed, such as a class that counts its calls, what it was before.
_BEFORE: dict[str, str] = {}


class Keys:
    """Works out an experiment's keys. ``files`` has each file's SHA-256, by its written path."""

    def __init__(self, seed: int, files: Mapping[str, str]) -> None:
        self._seed, self._files = seed, files
        self._watched: list[tuple[object, bool, str]] = []

    @property
    def own_code(self) -> str:
        """A digest of all the user's code so far."""
        return fingerprint([digest for *_, digest in self._watched])

    def policy(self, recipe: PolicyRecipe) -> str:
        """Return the key of one setting of a policy."""
        return fingerprint([self._recipe(recipe.policy), self._recipe(recipe.oracle)])

    def scenario(self, setup: Setup) -> str:
        """Return the key of a scenario as it is written."""
        world = [self._recipe(self._by_content(part)) for part in (setup.environment, setup.graph)]
        edges = setup.edges.redraw, setup.edges.probability
        counting = setup.regret, checkpoints(setup.horizon).tolist()
        if (setup.feedback, setup.distortion) != (Feedback(), Distortion()):
            world.append(repr((setup.feedback, setup.distortion)))
        return fingerprint([self._seed, world, edges, self._recipe(setup.oracle), counting])

    def with_data(self, key: str, setup: Setup, scenario: Scenario) -> str:
        """Add to a scenario's key what the user's code built, perhaps from files of its own."""
        maker = setup.environment if setup.graph is None else setup.graph
        graph = getattr(scenario.graphs, "graph", None)
        pairs = (setup.environment, scenario.environment), (maker, graph)
        own = [built for recipe, built in pairs if isinstance(recipe, Recipe) and not recipe.kind]
        return fingerprint([key, self._own(own, code=False)]) if own else key

    def settle(self) -> None:
        """Note what the runs did to the user's objects, so that it is not taken for an edit."""
        for value, code, digest in self._watched:
            if (now := fingerprint(value, code=code)) != digest:
                _BEFORE[now] = digest

    def _own(self, value: object, *, code: bool = True) -> str:
        now = fingerprint(value, code=code)
        self._watched.append((value, code, digest := _BEFORE.get(now, now)))
        return digest

    def _by_content(self, recipe: object) -> object:
        if not (isinstance(recipe, Recipe) and "path" in recipe.options):
            return recipe
        path = os.fspath(recipe.options["path"])
        content = [self._files[path], *PurePath(path).suffixes]  # The suffixes say the format.
        return replace(recipe, options={**recipe.options, "path": content})

    def _recipe(self, recipe: object) -> object:
        if not isinstance(recipe, Recipe):
            return recipe
        options = sorted(recipe.options.items(), key=lambda item: str(item[0]))
        if recipe.kind is None:
            return [self._own([recipe.factory, options]), _content(recipe.options.get("path"))]
        parameters = inspect.signature(recipe.factory).parameters.values()
        defaults = {p.name: self._plain(p.default) for p in parameters}
        plain = [(key, self._plain(value)) for key, value in options]
        return [recipe.kind, [(key, v) for key, v in plain if v != defaults.get(key)]]

    def _plain(self, value: Any) -> object:
        """Spell a built-in kind's option in one way: there, 1 is 1.0."""
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and value.is_integer():
            return repr(int(value))
        if isinstance(value, str | int | float | None) or value is inspect.Parameter.empty:
            return repr(value)
        if isinstance(value, list | tuple):
            return [self._plain(item) for item in value]
        return self._own(sorted(value.items()) if isinstance(value, Mapping) else value)


def _content(path: object) -> str | None:
    """Digest the file that a policy or an oracle of the user's is given, if it is one."""
    if not (isinstance(path, str | os.PathLike) and os.path.isfile(path)):
        return None
    with suppress(OSError), open(path, "rb") as file:  # If it is unreadable, the runs will say so.
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None
