"""Proofs of the upper bound on alpha: their writer, and a checker that shares nothing with it."""
