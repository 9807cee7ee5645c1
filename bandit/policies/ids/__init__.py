"""Information-directed sampling, and the parts that keep it from getting stuck."""

from .policy import IDS

__all__ = ["IDS"]
