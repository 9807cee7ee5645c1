"""The independence number: reductions, then a search of each component that remains."""

from .solver import independence_number

__all__ = ["independence_number"]
