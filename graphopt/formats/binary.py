"""Matrices saved by NumPy or SciPy: .npy, and .npz with one dense or one sparse matrix."""

import io
import warnings
import zipfile
from typing import Any

import numpy as np
from scipy import sparse

from ..core.arguments import listing
from ..core.arrays import Adjacency
from ..core.errors import InputError
from ..core.matrices import check_size, from_dense, from_sparse, row_of_entries
from .edges import Edges, Options, blaming
from .source import Source

NPY_MAGIC, ZIP_MAGIC = b"\x93NUMPY", b"PK\x03\x04"


def parse_numpy(source: Source, options: Options) -> list[Edges]:
    if not source.raw.startswith((NPY_MAGIC, ZIP_MAGIC)):
        raise source.error("this is not a .npy or .npz file; write one with numpy.save")
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy remarks on old headers.
            matrix = _load(source)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, NumPy and SciPy each have kinds of their own.
        raise source.error(f"cannot load a matrix of numbers from it: {error!s:.200}") from None
    with blaming(source):
        rows = from_sparse(matrix) if sparse.issparse(matrix) else from_dense(matrix)
    return [matrix_edges(rows)]


def matrix_edges(rows: Adjacency) -> Edges:
    labels = range(rows.indptr.size - 1)
    return Edges(labels, row_of_entries(rows), rows.indices, rows.data, "directed", is_matrix=True)


def _load(source: Source) -> Any:
    if source.raw.startswith(NPY_MAGIC):
        return np.load(io.BytesIO(source.raw), allow_pickle=False)
    with zipfile.ZipFile(io.BytesIO(source.raw)) as archive:
        source.check_bytes(sum(member.file_size for member in archive.infolist()))
        if not all(name.endswith(".npy") for name in archive.namelist()):
            raise source.error("this is a zip archive or a workbook; unpack it, or save it as CSV")
        if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
            # zipfile unpacks the other methods whole, whatever size the archive declares.
            raise source.error("NumPy did not pack this archive; use numpy.savez_compressed")
    with np.load(io.BytesIO(source.raw), allow_pickle=False) as arrays:
        if {"format", "shape", "data"} <= set(arrays.files):
            with blaming(source):
                check_size(int(arrays["shape"].max()), 0)
            return _checked(sparse.load_npz(io.BytesIO(source.raw)))
        if len(arrays.files) != 1:
            raise source.error(f"it holds the arrays {listing(arrays.files)}; save only the matrix")
        return arrays[arrays.files[0]]


def _checked(matrix: Any) -> Any:
    """Check a sparse matrix's positions, which SciPy's compiled code trusts."""
    if hasattr(matrix, "indptr"):
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
            raise ValueError("indptr must not decrease")
        matrix.check_format(full_check=True)
    return matrix
