"""Every quantity of a graph in one call, and the rechecking of any result."""
