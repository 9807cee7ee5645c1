"""What to explore: sets of actions, and distributions over them."""
