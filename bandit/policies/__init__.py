"""Policies: each decides from a context and a graph, and learns from what is revealed."""
