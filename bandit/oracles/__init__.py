"""Regression oracles, from which the policies take their estimates of the rewards."""

from graphopt.compiled.jit import always_compile

# Every policy imports this package, and a seed must give the same decisions in every process.
always_compile("covering", "dec", "domination", "exploration", "least_squares")
