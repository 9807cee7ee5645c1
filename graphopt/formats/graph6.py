"""graph6: one undirected graph to a line, six bits of its upper triangle to a character.

networkx's reader is not used, as it takes a Python step for each pair of nodes and accepts
characters that the format forbids.
"""

import numpy as np

from .edges import Edges, Options, check_declared, no_weights
from .source import Source

HEADER = b">>graph6<<"
_BIAS = 63


def parse_graph6(source: Source, options: Options) -> list[Edges]:
    if options.weight is not None:
        raise no_weights(source, options.weight)
    lines = (line.strip().removeprefix(HEADER) for line in source.data.split(b"\n"))
    graphs = [_decode(source, text, line) for line, text in enumerate(lines, 1) if text]
    if not graphs:
        raise source.error("the file has a header but no graph")
    return graphs


def is_graph6(text: bytes) -> bool:
    """Whether a line has graph6's characters, and the length that its size calls for."""
    if not text or min(text) < _BIAS or max(text) > 2 * _BIAS:
        return False
    nodes, start = _size(text)
    return len(text) == start + _length(nodes)


def _size(text: bytes) -> tuple[int, int]:
    """Return the number of nodes, and where the pairs start."""
    first, start = (2, 8) if text[:2] == b"~~" else (1, 4) if text[:1] == b"~" else (0, 1)
    digits = reversed(text[first:start])
    return sum((digit - _BIAS) << 6 * place for place, digit in enumerate(digits)), start


def _length(nodes: int) -> int:
    return (nodes * (nodes - 1) // 2 + 5) // 6


def _decode(source: Source, text: bytes, line: int) -> Edges:
    digits = np.frombuffer(text, np.uint8) - np.uint8(_BIAS)
    if text.startswith((b":", b";", b"&", b">>")):
        raise source.error("this is sparse6 or digraph6; save the graph as graph6", line)
    if digits.max() > _BIAS:
        raise source.error("graph6 has only the characters from '?' to '~'", line)
    nodes, start = _size(text)
    check_declared(source, nodes, 2 * int(np.bitwise_count(digits[start:]).sum()), line)
    if len(text) != start + _length(nodes):
        raise source.error(
            f"a graph6 line for {nodes:,} nodes has {start + _length(nodes):,} characters, "
            f"but this has {len(text):,}",
            line,
        )
    bits = np.unpackbits(digits[start:, None], axis=1)[:, 2:].ravel()
    pairs = np.flatnonzero(bits[: nodes * (nodes - 1) // 2])
    before = np.arange(nodes) * np.arange(-1, nodes - 1) // 2  # Pairs in the earlier columns.
    heads = before.searchsorted(pairs, side="right") - 1
    tails = pairs - before[heads]
    return Edges(range(nodes), tails.astype(np.int32), heads.astype(np.int32), None, "undirected")
