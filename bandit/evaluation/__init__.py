"""Off-policy evaluation: what another policy would have earned in logged rounds."""
