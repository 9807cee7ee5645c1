"""Readers of graph files, problem files and tables."""

from .graphs import read_file, read_graph, read_graphs
from .problems.files import read_problem, save_problem
from .problems.problem import Problem
from .recognition import FORMATS
from .tables.nodes import read_nodes, read_values
from .tables.table import Table, read_table

__all__ = [
    "FORMATS",
    "Problem",
    "Table",
    "read_file",
    "read_graph",
    "read_graphs",
    "read_nodes",
    "read_problem",
    "read_table",
    "read_values",
    "save_problem",
]
