"""Readers of graph files, problem files and tables."""

from .graphs import GraphFile, read_file, read_graph, read_graphs, read_stored
from .problems.files import read_problem, save_problem
from .problems.problem import Problem
from .recognition import FORMATS
from .tables.nodes import read_nodes, read_values
from .tables.table import Table, read_table

__all__ = [
    "FORMATS",
    "GraphFile",
    "Problem",
    "Table",
    "read_file",
    "read_graph",
    "read_graphs",
    "read_nodes",
    "read_problem",
    "read_stored",
    "read_table",
    "read_values",
    "save_problem",
]
