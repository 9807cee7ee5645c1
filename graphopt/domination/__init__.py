"""Covering a graph: the fractional LP, the whole numbers, and observability."""

from .numbers import dominate, domination_number, weak_domination_number
from .solver import cover_each, fractional_domination

__all__ = [
    "cover_each",
    "dominate",
    "domination_number",
    "fractional_domination",
    "weak_domination_number",
]
