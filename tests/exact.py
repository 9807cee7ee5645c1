"""The convex program's bounds in rational arithmetic, straight from their definitions."""

from fractions import Fraction

import numpy as np

rational = np.frompyfunc(Fraction, 1, 1)


def _scaled(graph, losses, gamma):
    losses = rational(np.asarray(losses, dtype=float))
    return rational(graph.to_dense()), Fraction(gamma) * (losses - losses.min())


def objective(graph, losses, gamma, probabilities):
    G, c = _scaled(graph, losses, gamma)
    p = rational(probabilities)
    p /= p.sum()
    information = ((np.eye(len(p), dtype=int) - p) ** 2 / (G.T @ p)).sum(axis=1)
    return (c @ p + (information - c).max()) / Fraction(gamma)


def dual_objective(graph, losses, gamma, dual, tolls=0):
    """`tolls` is A.T @ y - b.y for the prices y of any constraints."""
    G, c = _scaled(graph, losses, gamma)
    q, alpha, beta = rational(dual)
    q /= q.sum()
    r = c + 2 * (1 - q) * alpha - 2 * q * beta - G @ ((1 - q) * alpha**2 + q * beta**2)
    return (2 * q @ beta - c @ q + (r + Fraction(gamma) * tolls).min()) / Fraction(gamma)
