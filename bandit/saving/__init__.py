"""Policies and agents as files."""
