"""Regression oracles, from which the policies take their estimates of the rewards."""
