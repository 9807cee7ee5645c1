"""The arguments that commands share, and the files that they name."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..arguments import number
from ..errors import InputError
from ..formats import FORMATS, Problem, read_file, read_problem, read_rewards
from ..formats.graphs import only_graph
from ..graph import FeedbackGraph
from .output import say

GraphPath = Annotated[Path, Argument(metavar="GRAPH", help="A graph file, which may be gzipped.")]
ProblemPath = Annotated[
    Path, Argument(metavar="PROBLEM", help="A problem file (JSON), or a graph file with --rewards.")
]
Format = Annotated[
    str | None, Option(metavar="NAME", help=f"The graph's format: {', '.join(FORMATS)}.")
]
Directed = Annotated[
    bool | None,
    Option(
        "--directed/--undirected",
        help="Whether edges go one way. By default the file decides; an edge list's do not.",
    ),
]
Weight = Annotated[
    str | None, Option(metavar="NAME", help="The column or attribute with edge probabilities.")
]
SelfLoops = Annotated[
    bool | None,
    Option(
        "--add-self-loops/--no-add-self-loops",
        help="Whether every action reveals itself. By default yes, unless the file is a matrix.",
    ),
]
Complement = Annotated[bool, Option("--complement", help="Flip every pair of distinct nodes.")]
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
Tol = Annotated[float, Option(metavar="NUMBER", help="The relative gap that counts as optimal.")]

TIME_LIMIT = 60.0


@dataclass(frozen=True)
class Reading:
    """How to read a graph: the keywords of `read_graph`."""

    format: str | None
    directed: bool | None
    weight: str | None
    add_self_loops: bool | None


def load_graphs(path: Path, reading: Reading, complement: bool) -> list[FeedbackGraph]:
    """Read a file's graphs, and say how."""
    file = read_file(path, **asdict(reading))
    say(file.description)
    return [_flip(graph) if complement else graph for graph in file.graphs]


def load_graph(path: Path, reading: Reading, complement: bool) -> FeedbackGraph:
    file = read_file(path, **asdict(reading))
    graph = only_graph(path, file)
    say(file.description)
    return _flip(graph) if complement else graph


def load_problem(
    path: Path, reading: Reading, complement: bool, rewards: Path | None, gamma: float | None
) -> Problem:
    """Read a problem file, or a graph file and its rewards."""
    if gamma is not None:
        number(gamma, "--gamma", allow_zero=True)
    if rewards is not None:
        if _is_problem_file(path):
            raise InputError(f"--rewards goes with a graph file, but {path} is a problem file")
        if gamma is None:
            raise InputError("--rewards needs --gamma too, such as --gamma 100")
        graph = load_graph(path, reading, complement)
        return Problem(graph, -read_rewards(rewards, graph), gamma, None, None, None, "")
    try:
        problem = read_problem(path, **asdict(reading))
    except InputError as error:
        if _is_problem_file(path) or not path.exists():
            raise
        raise InputError(f"{error}. For a graph file, add --rewards and --gamma") from None
    say(problem.reading)
    if complement:
        problem = replace(problem, graph=_flip(problem.graph), optimum=None)
    return problem if gamma is None else replace(problem, gamma=gamma, optimum=None)


def _is_problem_file(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".json")


def _flip(graph: FeedbackGraph) -> FeedbackGraph:
    flipped = graph.complement()
    say(f"Its complement has {flipped.edge_count:,} edges")
    return flipped
