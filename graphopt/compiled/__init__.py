"""What kernels are written with, and every use of numba's internals."""

from . import forks  # noqa: F401  # Importing it registers its hooks.
