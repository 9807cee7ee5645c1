"""Sums that are safe as bounds: the exact total, rounded one way."""

import math

from .arrays import Vector


def sum_down(terms: Vector) -> float:
    """Return the largest double that is at most the exact sum."""
    numbers = terms.tolist()
    total = math.fsum(numbers)
    return math.nextafter(total, -math.inf) if math.fsum([*numbers, -total]) < 0.0 else total


def sum_up(terms: Vector) -> float:
    """Return the smallest double that is at least the exact sum."""
    return 0.0 - sum_down(-terms)
