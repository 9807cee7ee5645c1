"""The heaviest independent set."""
