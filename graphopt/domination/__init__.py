"""Covering a graph: the fractional LP, the integer problems, and observability."""

from .numbers import domination_number, max_coverage, weak_domination_number
from .solver import fractional_domination

__all__ = ["domination_number", "fractional_domination", "max_coverage", "weak_domination_number"]
