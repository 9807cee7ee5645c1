"""Environments: each draws contexts and rewards for the simulator."""
