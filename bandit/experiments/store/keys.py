"""The keys under which runs are saved: digests of all that defines a run, and of nothing else.

Names, positions, the number of repeats and a file's place are no part of a key.
"""

import hashlib
import inspect
import json
import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from graphopt import FeedbackGraph

from ..kinds import PolicyRecipe, Recipe
from ..sections import Setup
from ..simulation import Scenario
from .sources import OURS, OwnCode, file_digest, home, version, versions


def digest(value: object) -> str:
    """Return 20 hex digits for plain data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


class Keys:
    """Works out an experiment's keys. ``own`` has those in which the user's code takes part."""

    def __init__(self, seed: int, code: OwnCode) -> None:
        self._seed, self._code = seed, code
        self._met_own_code = False
        self._uses: Counter[str] = Counter()
        self.versions = versions()
        self.own: set[str] = set()

    def policy(self, recipe: PolicyRecipe) -> str:
        """Return the key of one setting of a policy."""
        return self._key([recipe.policy, recipe.oracle])

    def scenario(self, setup: Setup, scenario: Scenario) -> str:
        """Return a scenario's key, which covers our own code too."""
        fixed = scenario.graphs and scenario.graphs.fixed
        world: list[object] = [setup.environment, setup.graph, fixed, setup.oracle, setup.horizon]
        if setup.environment.kind is None:  # It may have read data of its own.
            world.append(_contents(getattr(scenario.environment, "__dict__", None)))
        rules = setup.feedback, setup.distortion, scenario.regret
        return self._key([self.versions, self._seed, world, rules])

    def problem(self, setup: Setup, scenario: Scenario) -> str:
        """Return what scenarios share if their regrets are of one problem, whatever is revealed."""
        return digest(self._canonical([setup.environment, setup.horizon, scenario.regret]))

    def _key(self, parts: list[object]) -> str:
        self._met_own_code = False
        key = digest(self._canonical(parts))
        if not self._met_own_code:
            return key
        self._uses[key] += 1  # Two closures of one function have one key, yet may differ.
        self.own.add(key := digest([key, self._uses[key]]))
        return key

    def _canonical(self, value: Any) -> object:
        """Write a value as plain data, in one way: here, 1 is 1.0."""
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist() if value.size <= 1000 else _contents(value)
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, list | tuple):
            return [self._canonical(item) for item in value]
        if isinstance(value, Mapping):
            return [[repr(key), self._canonical(value[key])] for key in sorted(value, key=repr)]
        if isinstance(value, FeedbackGraph):
            edges = value.to_sparse().sorted_indices()
            positions = edges.indptr.astype(np.int64), edges.indices.astype(np.int64)
            return _contents([repr(value.labels), *positions, edges.data])
        return self._recipe(value) if isinstance(value, Recipe) else self._object(value)

    def _recipe(self, recipe: Recipe) -> object:
        options = dict(recipe.options)
        if isinstance(path := options.get("path"), str | os.PathLike) and os.path.isfile(path):
            with suppress(OSError):  # If it is unreadable, the runs will say so.
                options["path"] = file_digest(Path(path)), Path(path).suffixes
        if recipe.kind is None:
            return self._canonical([recipe.factory, options])
        parameters = inspect.signature(recipe.factory).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        library = version("scikit-learn") if recipe.kind in ("sklearn", "digits") else None
        return self._canonical([recipe.kind, defaults | options, library])

    def _object(self, value: Any) -> object:
        if isinstance(value, partial):
            return self._canonical([value.func, value.args, value.keywords])
        if inspect.ismethod(value):
            return self._canonical([value.__func__, value.__self__])
        if not hasattr(value, "__qualname__"):
            self._met_own_code = True
            return [self._object(type(value)), _contents(value)]
        self._met_own_code |= home(value) not in OURS
        return [value.__qualname__, self._code.behind(value) if home(value) not in OURS else None]


def _contents(value: object) -> str | None:
    """Digest an object's data. What cannot be pickled is left to the run that is redone."""
    with suppress(Exception):
        return str(joblib.hash(value, hash_name="sha1"))
    return None
