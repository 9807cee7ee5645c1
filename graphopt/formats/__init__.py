"""Readers of graph files, problem files and tables."""

from .graphs import FORMATS, GraphFile, read_file, read_graph, read_graphs
from .problem import ProblemFile, read_problem
from .tables.nodes import read_nodes, read_rewards, read_values
from .tables.table import Table, read_table

__all__ = [
    "FORMATS",
    "GraphFile",
    "ProblemFile",
    "Table",
    "read_file",
    "read_graph",
    "read_graphs",
    "read_nodes",
    "read_problem",
    "read_rewards",
    "read_table",
    "read_values",
]
