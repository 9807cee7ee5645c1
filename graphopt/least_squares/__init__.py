"""Ridge regressions that take rows as they come, and stay as accurate as a fresh QR solve."""

from .models import LeastSquares, normal_excesses, warm_up

__all__ = ["LeastSquares", "normal_excesses", "warm_up"]
