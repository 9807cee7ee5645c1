"""LAPACK's Cholesky factorisation, for kernels. Each argument is an address."""

from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address

# Calling by name, not through a pointer, keeps the kernels cacheable.
add_symbol("graphopt_dpotrf", get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf"))
dpotrf = types.ExternalFunction("graphopt_dpotrf", types.void(*[types.uintp] * 5))
