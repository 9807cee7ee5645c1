"""Ridge regressions that take rows as they come, and stay as accurate as a fresh QR solve."""

from .models import LeastSquares, warm_up

__all__ = ["LeastSquares", "warm_up"]
