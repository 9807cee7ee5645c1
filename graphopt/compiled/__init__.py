"""What kernels are written with, and every use of numba's internals."""
