"""A way to put contents in a file, which property tests can share between examples."""

import pytest


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(contents, name="graph.txt"):
        path = folder / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write
