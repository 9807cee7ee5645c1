"""The fractional domination LP: reductions, three methods for what they leave, and bounds."""

from .bounds import TOLERANCE, certify
from .integer import smallest_cover
from .solver import cover_each, fractional_domination

__all__ = [
    "TOLERANCE",
    "certify",
    "cover_each",
    "fractional_domination",
    "smallest_cover",
]
