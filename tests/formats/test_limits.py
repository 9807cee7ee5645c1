"""Files past a limit are refused before their edges are parsed."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

from graphopt import InputError, read_graph, read_table
from graphopt.core import matrices
from graphopt.formats import read_problem, source
from graphopt.formats.text import cells

MTX = "%%MatrixMarket matrix coordinate pattern "


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("g", "", "1 2\n"),
        ("g", "p edge 2 1\n", "e 1 2\n"),
        ("g", "p td 2 1\n", "1 2\n"),
        ("g.graph", "2 1\n", "2 "),
        ("g", MTX + "general\n2 2 1\n", "1 2\n"),
        ("g", "", "1 0 0 0\n"),
        ("g", "", "1 "),
        ("g.g6", "", "A_\n"),
        ("g", "graph [\n", "edge [ source 0 target 1 ]\n"),
        ("g", "<graphml><graph>", '<edge source="a" target="b"/>\n'),
    ],
)
def test_a_small_gzip_of_a_huge_list_is_refused(save, monkeypatch, name, head, line):
    monkeypatch.setattr(source, "_SMALL_BYTES", 1000)
    path = save(gzip.compress((head + line * 50_000).encode()), name)
    for read in read_table, read_problem, lambda path: read_graph(path, directed=True):
        with pytest.raises(InputError, match="past the limit of 200 times its size"):
            read(path)


def test_a_matrix_may_shrink_any_number_of_times(save, monkeypatch):
    monkeypatch.setattr(source, "_SMALL_BYTES", 1000)
    assert len(source.Source(save(gzip.compress((b"0 " * 2048 + b"\n") * 2048))).raw) == 2048 * 4097
    np.save(file := io.BytesIO(), np.ones((300, 300)))
    assert len(read_graph(save(gzip.compress(file.getvalue())))) == 300


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g", "1 2\n" * 51),
        ("g", "1,0.5,True,1e-3,0,0.0,False,1,1,1,1,1,1\n" * 13),
        ("g", "p edge 20 51\n"),
        ("g", "p td 20 51\n"),
        ("g.graph", "20 51\n"),
        ("g", MTX + "symmetric\n20 20 51\n"),
        ("g.g6", "K" + "~" * 11),
    ],
)
def test_edges_are_counted_each_way_before_they_are_parsed(save, monkeypatch, name, text):
    monkeypatch.setattr(matrices, "MAX_ENTRIES", 100)
    monkeypatch.delattr(cells.Cells, "integers")
    monkeypatch.delattr(np, "unpackbits")
    with pytest.raises(InputError, match="edges, counting each direction, and the limit is 100"):
        read_graph(save(text, name))


def test_a_file_at_the_limit_is_read(save, monkeypatch):
    monkeypatch.setattr(matrices, "MAX_ENTRIES", 100)
    assert len(read_graph(save("# a comment\n1 2\n\n" * 98), directed=True)) == 2
    assert len(read_graph(save("1,0.0e+00,False,0,0,0,0,0,0,0,0,0\n" * 12))) == 12


@pytest.mark.parametrize(
    "pack", [bz2.compress, lzma.compress, lambda data: gzip.compress(gzip.compress(data))]
)
def test_other_packings_are_never_unpacked(save, pack):
    with pytest.raises(InputError, match="not UTF-8 text, plain or gzipped"):
        read_graph(save(pack(b"1 2\n" * 1000)))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_an_archive_that_unpacks_without_bound_is_refused(save, method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("a.npy", b"")
    with pytest.raises(InputError, match="NumPy did not pack"):
        read_graph(save(file.getvalue()))


@pytest.mark.parametrize("read", [read_graph, read_table, read_problem])
def test_running_out_of_memory_names_the_file(save, monkeypatch, read):
    monkeypatch.setattr(source.Source, "text", property(lambda _: bytearray(2**62)))
    with pytest.raises(InputError, match=r"graph\.txt: there is not enough memory"):
        read(save("é,b\n"))
