"""Opening pickles, whose classes may have moved and changed since they were written."""

import io
import pickle
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ..saving.schema import CATALOGUE
from ..serving.agent import Agent
from .attributes import found_log, upgraded

# Where the classes are that are neither public nor saved as JSON, by their names in pickles.
_HOMES = {
    "Adjacency": ("graphopt.core.arrays", "Adjacency"),
    "BatchPolicy": ("graphbandit.policies.oracle_policy", "OraclePolicy"),  # Each had an oracle.
    "OraclePolicy": ("graphbandit.policies.oracle_policy", "OraclePolicy"),
    "Choices": ("graphbandit.policies.decisions", "Choices"),
    "Included": ("graphbandit.log.event_sets", "EventSet"),
    "Replayed": ("graphbandit.serving.replay", "Replayed"),
    "Round": ("graphbandit.log.records", "Round"),
}


class Unpickler(pickle._Unpickler):
    """Finds each class under its present name, and brings each object's attributes up to date.

    Only the unpickler that is written in Python lets a subclass see an object's state.
    """

    stack: list[Any]
    folder: Path  # Of the file, where an agent's log may lie.
    dispatch = pickle._Unpickler.dispatch.copy()

    def find_class(self, module: str, name: str) -> Any:
        package, _, rest = module.partition(".")
        if package not in ("graphopt", "graphbandit"):
            return super().find_class(module, name)
        with suppress(ImportError, AttributeError):
            return super().find_class(module, name)
        head = name.partition(".")[0]  # A method comes after its class.
        if head in import_module(package).__all__:
            return super().find_class(package, name)
        if head in CATALOGUE.kinds:
            return super().find_class(CATALOGUE.kinds[head].cls.__module__, name)
        return super().find_class(*_HOMES.get(name, (f"{package}.environments.{rest}", name)))

    def _build(self) -> None:
        built, state = self.stack[-2:]
        if isinstance(built, Agent) and state["log"] is not None:
            state["log"] = found_log(state["log"], state["learner"].included.runs, self.folder)
        self.stack[-1] = upgraded(type(built), state)
        pickle._Unpickler.dispatch[pickle.BUILD[0]](self)  # type: ignore[arg-type]

    dispatch[pickle.BUILD[0]] = _build  # type: ignore[assignment]


def loads(data: bytes, folder: Path) -> Any:
    unpickler = Unpickler(io.BytesIO(data))
    unpickler.folder = folder
    return unpickler.load()
