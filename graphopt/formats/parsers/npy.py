"""Matrices saved by NumPy or SciPy: .npy, and .npz with one dense or one sparse matrix."""

import io
import zipfile
from typing import Any

import numpy as np
from scipy import sparse

from ...core.edges import Edges
from ...core.errors import InputError
from ...core.matrices import check_size, from_dense, from_sparse, row_of_entries
from ...core.scalars import listing
from ..edges import Options
from ..source import Source, check_bytes

NPY_MAGIC, ZIP_MAGIC = b"\x93NUMPY", b"PK\x03\x04"


def parse_numpy(source: Source, options: Options) -> list[Edges]:
    try:
        matrix = _load(source)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, NumPy and SciPy each have kinds of their own.
        raise InputError(f"cannot load a matrix of numbers from it: {error!s:.200}") from None
    return [matrix_edges(matrix)]


def matrix_edges(matrix: object) -> Edges:
    rows = from_sparse(matrix) if sparse.issparse(matrix) else from_dense(matrix)
    labels = range(rows.indptr.size - 1)
    return Edges(labels, row_of_entries(rows), rows.indices, "directed", rows.data, is_matrix=True)


def _load(source: Source) -> Any:
    if not source.raw.startswith(ZIP_MAGIC):
        return np.lib.format.read_array(io.BytesIO(source.raw), allow_pickle=False)
    with np.load(io.BytesIO(source.raw), allow_pickle=False) as arrays:
        members = arrays.zip.infolist()
        check_bytes(sum(member.file_size for member in members))
        # zipfile unpacks the methods that NumPy never uses whole, whatever size they declare.
        unbounded = any(member.compress_type > zipfile.ZIP_DEFLATED for member in members)
        if unbounded or not all(member.filename.endswith(".npy") for member in members):
            raise InputError("NumPy did not pack this zip archive; unpack it, or save it as CSV")
        if {"format", "shape", "data"} <= set(arrays.files):
            check_size(int(arrays["shape"].max()), 0)
            return sparse.load_npz(io.BytesIO(source.raw))
        if len(arrays.files) != 1:
            raise InputError(f"it holds the arrays {listing(arrays.files)}; save only the matrix")
        return arrays[arrays.files[0]]
