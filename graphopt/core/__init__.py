"""The graph, the results and the errors. Input is validated here, once."""
