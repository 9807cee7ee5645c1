"""Matrix Market files, through SciPy.

SciPy's compiled reader takes 0,5 for 0, pads a short array, allocates whatever a header claims, and
crashes on an empty array or a last number such as 1e. So it gets only text that has been checked.
"""

import io
import re
from dataclasses import replace
from typing import Any

from scipy import sparse

from ...core.edges import Edges
from ..edges import AS_EDGES, Options, check_count, check_declared, check_unweighted, count_pieces
from ..source import Source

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
    line = source.data.count(b"\n", 0, start) + 1
    size = size[:1] + size if len(size) == 2 and not layout else size
    if len(size) != (2 if layout == "array" else 3) or size[0] != size[1]:
        advice = "" if layout else f". If it is an edge list, pass {AS_EDGES}"
        raise source.error(f"expected the size of a square, such as '34 34 78'{advice}", line)
    nodes, general = size[0], symmetry == "general"
    body = source.data[start:].replace("\u2212".encode(), b"-")
    body = re.sub(rb"\n[ \t]*%.*", b"\n", body) if b"%" in body else body
    body = body.translate(_PLAIN)
    if layout == "array":  # By columns: whole, or from the diagonal down, or from below it.
        check_declared(source, nodes, nodes**2, line)
        stored = nodes * (nodes + {"general": nodes, "symmetric": 1}.get(symmetry, -1)) // 2
        check_count(source, count_pieces(body, b" \n", b""), stored, "value")
        matrix = _read(source, f"array real {symmetry}\n{nodes} {nodes}", body, "0.5", line)
        matrix, valued = matrix if general else sparse.tril(matrix), True
    else:
        check_declared(source, nodes, size[2] * (1 if general else 2), line)
        check_count(source, count_pieces(body, b"\n", b" "), size[2], "value")
        valued = field != "pattern" if layout else not re.match(rb"\s*\d+ +\d+ *\n", body)
        head = f"coordinate {'real' if valued else 'pattern'} general\n{nodes} {nodes} {size[2]}"
        matrix = _read(source, head, body, "1 2 0.5" if valued else "1 2", line)
    if not valued:
        check_unweighted(source, options)
    if symmetry == "skew-symmetric" and options.weight:
        raise source.error("a skew-symmetric matrix has negative entries, so no probabilities")
    direction: Any = {"general": "directed", "": ""}.get(symmetry, "undirected")
    # A stored zero is no edge. On the diagonal, it also says that the self-loop is not missing.
    kept = (matrix.data != 0) | ((matrix.row == matrix.col) & (options.weight is not False))
    edges = Edges(range(1, nodes + 1), matrix.row[kept], matrix.col[kept], direction)
    values = matrix.data[kept]
    if options.weight:
        edges = replace(edges, weights=values)
    elif valued and symmetry != "skew-symmetric":
        dense = layout == "array" and ((values >= 0) & (values <= 1)).all()
        edges = replace(edges, values={"probability" if dense else "weight": values})
    return [replace(edges, is_matrix=layout == "array", notes=[] if layout else ["no banner"])]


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
        raise source.error(f"expected a real matrix, as in '{_EXAMPLE}', not {found!r:.60}", 1)
    return kinds.groups()


def _read(source: Source, head: str, body: bytes, form: str, line: int) -> Any:
    """Hand SciPy a body that starts at the end of ``line``, if each of its lines has the form."""
    from scipy.io import mmread  # It is slow to import.

    valid: Any = re.match(rb"(?:[ \n]*+%b\n)*+[ \n]*+(.*)" % _FORMS[form], body)
    if found := valid[1].decode():
        line += body.count(b"\n", 0, valid.end())
        raise source.error(f"expected an entry such as '{form}', not {found!r:.60}", line)
    # SciPy takes no plus sign, and one value of an array to a line.
    body = body.replace(b"+", b"").replace(b" ", b"\n" if form == "0.5" else b" ")
    try:
        return sparse.coo_array(mmread(io.BytesIO(f"%%MatrixMarket matrix {head}".encode() + body)))
    except (ValueError, OverflowError) as error:  # Its size is on line 2.
        place = re.match(r"Line (\d+): (.*)", str(error))
        message, where = (place[2], int(place[1]) - 2 + line) if place else (str(error), None)
        raise source.error(f"{message.lower()}; the header numbers nodes from 1", where) from None
