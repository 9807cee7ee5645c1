"""graph6: one undirected graph to a line, six bits of its upper triangle to a character.

networkx's reader is not used, as it takes a Python step for each pair of nodes and accepts
characters that the format forbids.
"""

import re

import numpy as np

from ...core.edges import Edges
from ...core.errors import InputError
from ...core.matrices import check_size
from ..edges import Options
from ..source import Source, line_error

HEADER = b">>graph6<<"
_BIAS = 63
_LINE = re.compile(rb"(?:~~([?-~]{6})|~([?-~]{3})|([?-}]))([?-~]*+)")  # The size, and the pairs.


def parse_graph6(source: Source, options: Options) -> list[Edges]:
    lines = (line.strip().removeprefix(HEADER) for line in source.data.split(b"\n"))
    if graphs := [_decode(text, line) for line, text in enumerate(lines, 1) if text]:
        return graphs
    raise InputError("the file has a header but no graph")


def is_graph6(text: bytes) -> bool:
    """Whether a line has graph6's characters, and the length that its size calls for."""
    return (parts := _LINE.fullmatch(text)) is not None and _size(parts)[1] == len(text)


def _size(parts: re.Match[bytes]) -> tuple[int, int]:
    """Return the number of nodes, and the length that the line must have."""
    digits = reversed(parts[1] or parts[2] or parts[3])
    nodes = sum((digit - _BIAS) << 6 * place for place, digit in enumerate(digits))
    return nodes, parts.start(4) + (nodes * (nodes - 1) // 2 + 5) // 6


def _decode(text: bytes, line: int) -> Edges:
    if not (parts := _LINE.fullmatch(text)):
        message = "graph6 has only the characters '?' to '~'; sparse6 and digraph6 are not read"
        raise line_error(message, line)
    (nodes, length), digits = _size(parts), np.frombuffer(parts[4], np.uint8) - np.uint8(_BIAS)
    check_size(nodes, 2 * int(np.bitwise_count(digits).sum()))
    if len(text) != length:
        message = f"a graph6 line for {nodes:,} nodes has {length:,} characters, not {len(text):,}"
        raise line_error(message, line)
    bits = np.unpackbits(digits[:, None], axis=1)[:, 2:].ravel()
    pairs = np.flatnonzero(bits[: nodes * (nodes - 1) // 2])
    before = np.arange(nodes) * np.arange(-1, nodes - 1) // 2  # Pairs in the earlier columns.
    heads = (before.searchsorted(pairs, side="right") - 1).astype(np.int32)
    return Edges(range(nodes), (pairs - before[heads]).astype(np.int32), heads, "undirected")
