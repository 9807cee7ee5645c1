"""Problem files: a graph, a quantity and the solver's arguments, in JSON."""
