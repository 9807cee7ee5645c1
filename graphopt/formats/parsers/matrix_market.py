"""Matrix Market files, through SciPy.

SciPy's compiled reader takes 0,5 for 0, pads a short array, allocates whatever a header claims, and
crashes on an empty array or a last number such as 1e. So it gets only text that has been checked.
"""

import io
import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from scipy import sparse

from ...core.arrays import Vector
from ...core.edges import Edges
from ...core.errors import InputError
from ...core.matrices import check_size
from ..edges import Options, check_count, count_pieces
from ..source import Source, line_at, line_error

BANNER = re.compile(rb"\s*%+ ?MatrixMarket\b(.*)", re.IGNORECASE)
_EXAMPLE = "%%MatrixMarket matrix coordinate pattern symmetric"
_KINDS = re.compile(
    r"matrix (coordinate|array) (real|double|(?:unsigned-)?integer|pattern) "
    r"(general|symmetric|skew-symmetric)"
)
_SIZE = re.compile(rb"(?:\s*+%.*)*+\s*+((?:\d{1,99}[ \t]++){1,2}\d{1,99}(?=[ \t]*\n))?")
_COMMENTED_SIZE = re.compile(rb"^% *(\d{1,18}) +(\d{1,18}) +\2 *(?=\n\s*\d)", re.MULTILINE)
_VALUE = rb"[-+]?+(?:\d++(?:\.\d*+)?+|\.\d++)(?:[eE][-+]?+\d++)?+(?=[ \n]) *+"
_PLAIN = bytes.maketrans(b",\t\v\f\x1a", b".    ")  # Decimal commas, other spaces, DOS's end mark.
_PAIR = rb"\d++ ++\d++(?=[ \n]) *+"
_FORMS = {"0.5": b"(?:%b)++" % _VALUE, "1 2": _PAIR, "1 2 0.5": _PAIR + _VALUE}


def parse_market(source: Source, options: Options) -> list[Edges]:
    """Parse a banner, ``n n m`` and a line ``i j [value]`` for each entry, or a dense array."""
    layout, field, symmetry = _banner(source)
    size, start = _size(source)
    line, dense = line_at(source.data, start), layout == "array"
    size = size[:1] + size if len(size) == 2 and not layout else size
    if len(size) != (2 if dense else 3) or size[0] != size[1]:
        raise line_error("expected the size of a square, such as '34 34 78'", line)
    nodes, stored = size[0], size[-1]
    body = re.sub(rb"\n[ \t]*%.*", b"\n", source.data[start:]).translate(_PLAIN)
    valued = field != "pattern" if layout else not re.match(rb"\s*\d+ +\d+ *\n", body)
    if dense:  # By columns: whole, or from the diagonal down, or from below it.
        stored = nodes * (nodes + {"general": nodes, "symmetric": 1}.get(symmetry, -1)) // 2
        head, form = f"array real {symmetry}\n{nodes} {nodes}", "0.5"
    else:
        kind, form = ("real", "1 2 0.5") if valued else ("pattern", "1 2")
        head = f"coordinate {kind} general\n{nodes} {nodes} {stored}"
    check_size(nodes, stored * (1 if symmetry == "general" else 2))
    found = count_pieces(body, b" \n", b"") if dense else count_pieces(body, b"\n", b" ")
    check_count(source, found, stored, "value")
    matrix = _read(head, body, form, line)
    # A stored zero is no edge. On the diagonal, it also says that the self-loop is not missing.
    kept = (matrix.data != 0) | ((matrix.row == matrix.col) & (options.weight is not False))
    values = matrix.data[kept]
    name = "probability" if dense and ((values >= 0) & (values <= 1)).all() else "weight"
    # A skew-symmetric matrix has negative entries, and so holds no probabilities.
    columns: dict[Hashable, Vector] = {}
    if valued and symmetry != "skew-symmetric":
        columns[options.weight or name] = values
    direction: Any = {"general": "directed", "": ""}.get(symmetry, "undirected")
    edges = Edges(range(1, nodes + 1), matrix.row[kept], matrix.col[kept], direction)
    return [replace(edges, values=columns, is_matrix=dense, notes=[] if layout else ["no banner"])]


def _size(source: Source) -> tuple[list[int], int]:
    """Return the size, and where it ends. Some collections write it as a comment, ``% m n n``."""
    found: Any = _SIZE.match(source.data)
    if comment := _COMMENTED_SIZE.search(source.data, 0, found.end() + 1):
        entries, nodes = map(int, comment.groups())
        if count_pieces(source.data[comment.end() :], b"\n", b" \t") == entries:
            return [nodes, nodes, entries], comment.end()
    return [int(word) for word in (found[1] or b"").split()], found.end()


def _banner(source: Source) -> tuple[str, ...]:
    """Return the layout, field and symmetry, which are empty where there is no banner."""
    if not (banner := BANNER.match(source.data)):
        return "", "", ""
    found = " ".join(banner[1].decode().lower().split())
    if not (kinds := _KINDS.fullmatch(found)):
        raise line_error(f"expected a real matrix, as in '{_EXAMPLE}', not {found!r:.60}", 1)
    return kinds.groups()


def _read(head: str, body: bytes, form: str, line: int) -> Any:
    """Hand SciPy a body that starts at the end of ``line``, if each of its lines has the form."""
    from scipy.io import mmread  # It is slow to import.

    valid: Any = re.match(rb"(?:[ \n]*+%b\n)*+[ \n]*+(.*)" % _FORMS[form], body)
    if found := valid[1].decode():
        line += body.count(b"\n", 0, valid.end())
        raise line_error(f"expected an entry such as '{form}', not {found!r:.60}", line)
    # SciPy takes no plus sign, and one value of an array to a line.
    body = body.replace(b"+", b"").replace(b" ", b"\n" if form == "0.5" else b" ")
    try:
        return sparse.coo_array(mmread(io.BytesIO(f"%%MatrixMarket matrix {head}".encode() + body)))
    except (ValueError, OverflowError) as error:  # Its size is on line 2.
        message = re.sub(r"^Line (\d+)", lambda at: f"line {int(at[1]) - 2 + line}", str(error))
        raise InputError(f"{message.lower()}; the header numbers nodes from 1") from None
