"""Experiments: from a file, through the simulator and the workers, to a folder of runs."""
