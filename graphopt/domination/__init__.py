"""The fractional domination LP: reductions, three methods for what they leave, and bounds."""

from .bounds import TOLERANCE, certify
from .integer import cheapest_cover
from .solver import cover_each, fractional_domination

__all__ = [
    "TOLERANCE",
    "certify",
    "cheapest_cover",
    "cover_each",
    "fractional_domination",
]
