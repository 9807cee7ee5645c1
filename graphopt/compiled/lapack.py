"""LAPACK's Cholesky factorisation, for kernels. `lowering` gives it its machine code."""

import numpy as np

from ..core.arrays import Indices, Matrix


def dpotrf(M: Matrix, n: int, integers: Indices) -> int:
    """Overwrite the upper triangle of ``M[:n, :n]`` with its factor, and return LAPACK's ``info``.

    The first four `integers` are scratch.
    """
    from scipy.linalg.lapack import dpotrf

    factor, info = dpotrf(M[:n, :n], clean=False)
    M[:n, :n] = np.asarray(factor)
    return int(info)
