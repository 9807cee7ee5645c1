"""Many instances of the convex program in one call."""
