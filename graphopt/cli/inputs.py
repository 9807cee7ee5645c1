"""The arguments that commands share, and the files that they name."""

import csv
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..analysis.catalogue import QUANTITIES, Quantity
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.scalars import real
from ..core.vectors import by_label
from ..formats import (
    FORMATS,
    Problem,
    read_file,
    read_nodes,
    read_problem,
    read_values,
)
from ..formats.edges import Options
from .output import say

GraphPath = Annotated[Path, Argument(metavar="GRAPH", help="A graph file, which may be gzipped.")]
ProblemPath = Annotated[
    Path, Argument(metavar="PROBLEM", help="A problem file (JSON), or a graph file with --rewards.")
]
TimeLimit = Annotated[
    float, Option(metavar="SECONDS", help="Stop with bounds after this long; inf never stops.")
]
Json = Annotated[bool, Option("--json", help="Print the whole result as one JSON object.")]
Rewards = Annotated[
    Path | None, Option(metavar="CSV", help="Estimated rewards by node name, for a graph file.")
]
Gamma = Annotated[
    float | None,
    Option(metavar="NUMBER", help="The weight of exploiting; overrides a problem file's."),
]
Weights = Annotated[
    Path | None,
    Option(metavar="CSV", help="What each node is worth: a table, or a DIMACS or METIS file."),
]
Costs = Annotated[
    Path | None, Option(metavar="CSV", help="What each action costs, by name. By default 1.")
]
Targets = Annotated[
    Path | None, Option(metavar="CSV", help="The nodes to reveal, by name. By default all.")
]
Values = Annotated[
    Path | None, Option(metavar="CSV", help="What revealing each node is worth. By default 1.")
]
Tol = Annotated[float, Option(metavar="NUMBER", help="The relative gap that counts as optimal.")]

TIME_LIMIT = 60.0


def _switch(flag: str, question: str, opposite: str | None = None) -> Any:
    return Option(f"--{flag}/--{opposite or f'no-{flag}'}", help=f"{question}.")


@dataclass(frozen=True)
class Reading:
    """The options of every command on how to read its graph. Left out, the file decides."""

    format: Annotated[
        str | None, Option(metavar="NAME", help=f"The graph's format: {', '.join(FORMATS)}.")
    ] = None
    directed: Annotated[
        bool | None, _switch("directed", "Whether edges go one way", "undirected")
    ] = None
    weight: Annotated[
        str | None, Option(metavar="NAME", help="The column or attribute with edge probabilities.")
    ] = None
    no_weight: Annotated[bool, Option("--no-weight", help="Take every edge as 1.")] = False
    label: Annotated[
        str | None, Option(metavar="NAME", help="The attribute that names the nodes, or id.")
    ] = None
    add_self_loops: Annotated[
        bool | None, _switch("add-self-loops", "Whether every action reveals itself")
    ] = None
    header: Annotated[bool | None, _switch("header", "Whether an edge list has a header")] = None
    columns: Annotated[
        str | None, Option(metavar="A,B", help="An edge list's ends, by name or number from 1.")
    ] = None
    exact_names: Annotated[
        bool | None, _switch("exact-names", "Whether names that differ only in case are two nodes")
    ] = None
    totals: Annotated[bool | None, _switch("totals", "Whether the last row holds totals")] = None
    comments: Annotated[
        bool | None, _switch("comments", "Whether a line such as #python,go is a comment")
    ] = None
    complement: Annotated[
        bool, Option("--complement", help="Flip every pair of distinct nodes.")
    ] = False
    probabilities: bool = True  # No option, but whether the quantity depends on them.

    @property
    def keywords(self) -> dict[str, Any]:
        """Those of `read_graph`."""
        keywords = {field.name: getattr(self, field.name) for field in fields(Options)}
        if self.no_weight and self.weight is not None:
            raise InputError("give --weight or --no-weight, but not both")
        if self.no_weight:
            keywords["weight"] = False
        if self.columns is not None:
            keywords["columns"] = _pair(self.columns)
        return keywords

    def suiting(self, quantity: Quantity) -> "Reading":
        """Ask nothing about self-loops or probabilities of which the quantity takes no notice."""
        loops = bool(self.add_self_loops) if quantity.packing else self.add_self_loops
        return replace(self, add_self_loops=loops, probabilities=quantity.uses_probabilities)


def with_grouped_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of a parameter that is a dataclass, such as `Reading`, as options."""
    own = dict(inspect.signature(command, eval_str=True).parameters)
    groups = {
        name: own.pop(name).annotation for name in list(own) if is_dataclass(own[name].annotation)
    }
    options = {name: dict(inspect.signature(group).parameters) for name, group in groups.items()}
    del options["reading"]["probabilities"]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{option: given.pop(option) for option in options[name]})
        command(**given)

    shared = [option for group in options.values() for option in group.values()]
    vars(run)["__signature__"] = inspect.Signature([*own.values(), *shared])
    return run


def load_graph_problems(
    path: Path, reading: Reading, quantity: str, *, only_one: bool = False
) -> list[Problem]:
    """Read a file of graphs, or a problem file, of whose arguments those of this quantity count."""
    if not is_problem_file(path):
        graphs = load_graphs(path, reading.suiting(QUANTITIES[quantity]), only_one=only_one)
        return [Problem(graph, {}, quantity) for graph in graphs]
    problem = _read_problem(path, reading)
    if problem.quantity == quantity:
        return [problem]
    shared = problem.arguments.keys() & QUANTITIES[quantity].arguments
    return [Problem(problem.graph, {key: problem.arguments[key] for key in shared}, quantity)]


def overridden(problem: Problem, **options: Any) -> Problem:
    """Lay the options that were given over a problem's arguments, which voids its optimum."""
    given = {name: value for name, value in options.items() if value is not None}
    return replace(problem, arguments=problem.arguments | given, optimum=None) if given else problem


def load_graphs(path: Path, reading: Reading, *, only_one: bool = False) -> list[FeedbackGraph]:
    """Read a file's graphs, and say how."""
    file = read_file(path, probabilities=reading.probabilities, **reading.keywords)
    graphs = [file.graph] if only_one else file.graphs
    say(file.description)
    return [_flip(graph) if reading.complement else graph for graph in graphs]


def load_tables(graph: FeedbackGraph, **paths: Path | None) -> dict[str, Any]:
    """Read each CSV that was given, as the solver's keyword of the same name."""
    return {name: load_table(graph, name[:-1], path) for name, path in paths.items() if path}


def load_problem(
    path: Path, reading: Reading, rewards: Path | None, gamma: float | None
) -> Problem:
    """Read a problem file, or a graph file and its rewards."""
    if gamma is not None:
        real(gamma, "--gamma", 0)
    if rewards is not None:
        if is_problem_file(path):
            raise InputError(f"--rewards goes with a graph file, but {path} is a problem file")
        if gamma is None:
            raise InputError("--rewards needs --gamma too, such as --gamma 100")
        (graph,) = load_graphs(path, reading, only_one=True)
        losses = load_table(graph, "reward", rewards, sign=-1)
        return Problem(graph, {"losses": losses, "gamma": gamma})
    try:
        problem = _read_problem(path, reading)
    except InputError as error:
        if is_problem_file(path) or not path.exists():
            raise
        raise InputError(f"{error}. For a graph file, add --rewards and --gamma") from None
    if problem.quantity != "dec":
        raise InputError(f"{path} states a problem of {problem.quantity}, which has no rewards")
    return overridden(problem, gamma=gamma)


def _read_problem(path: Path, reading: Reading) -> Problem:
    problem = read_problem(path, **reading.keywords)
    say(problem.reading)
    if reading.complement:
        return replace(problem, graph=_flip(problem.graph), optimum=None)
    return problem


def load_table(graph: FeedbackGraph, kind: str, path: Path, sign: int = 1) -> Any:
    """Read values by node. The path may end in its two columns, as in ``shops.csv:shop,rent``."""
    columns: tuple[str, ...] = ()
    file, _, ending = str(path).rpartition(":")
    if not path.exists() and Path(file).is_file():
        path, columns = Path(file), _pair(ending)
    if kind == "target":
        return read_nodes(path, graph, columns)
    return by_label(graph, sign * read_values(path, graph, kind, columns))


def _pair(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in next(csv.reader([text]), ()))
    if len(names) != 2:
        raise InputError(f"expected two columns with a comma between, not {text!r:.60}")
    return names


def is_problem_file(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".json")


def _flip(graph: FeedbackGraph) -> FeedbackGraph:
    flipped = graph.complement()
    say(f"Its complement has {flipped.edge_count:,} edges")
    return flipped
