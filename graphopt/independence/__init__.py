"""The independence number: reductions, then a search of each component that remains."""

from .solver import independence_number
from .witness import conflict

__all__ = ["conflict", "independence_number"]
