"""The log of an agent's decisions and their feedback."""
