"""The Lovász number."""
