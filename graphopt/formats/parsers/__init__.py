"""One parser for each graph format that declares its own structure."""
