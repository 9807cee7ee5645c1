"""Reductions that shrink a graph and keep its independence number known."""
