"""Policies as a service: names, saved state, logs and offline evaluation."""
