"""What each column of a table of edges holds, and whether its first row is a header.

Files and frames agree. Cells come as text, and a column with no name is called by its number.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import combinations, pairwise, permutations

import numpy as np

from .arrays import Mask
from .errors import InputError
from .scalars import listing
from .spelling import HOLES, TRUTH, Spell, are_values, is_count, is_number

_NODE = "(?:node|vertex|id|name|label|action|user)"
_TAIL, _HEAD = "source|src|origin|sender", "target|tgt|dst|dest|destination|receiver"
# The words for a tail and a head, and the last column in which they can be trusted: further to
# the right, "from" and "start" are as often times.
_END_WORDS = ((_TAIL, _HEAD, 50), ("from|start|source", "to|end|target", 2))
_PAIR = re.compile(rf"({_NODE}+)[01a]? \1[12b]|person[1a] person[2b]|u v|i j")
_ROLE = "(?:person|friend|user|item|parent|child|follow(?:er|ee|ed|s)|action|reveals|neighbou?r)"
_FIRST_PAIR = re.compile(rf"{_ROLE} {_ROLE}|von nach")  # Trusted over the first two columns only.
_TWO_OF_A_KIND = re.compile(r"(\D+)1 \1[2]|(\D{3,})a \2b")  # As gene1, gene2: a header may be so.
_PROBABILITY = re.compile(r"(?:edge)?(?:probability|probabilities|proba?|chance)")
_WEIGHT = re.compile(r"(?:edge)?(?:values?|[pw])")
# A name that holds one of these words is a weight, or a measure.
_WEIGHT_WORD = re.compile(
    r"weights?|strength|counts?|n|num|freq(?:uency)?|flow|volume|calls|trips|visits|messages"
)
_ORDINAL = re.compile(r"(?:edge|row)?(?:id|index|key)|time(?:stamp)?|ts?|date|year|month|day")
_MEASURE_WORD = re.compile(
    r"length|dist(?:ance)?|km|miles|cost|price|amount|rating|duration|delay|latency|time(?:stamp)?"
    r"|date|years|days|hours?|minutes?|seconds|weeks?|step|round|layer|rank"
)
_DATE = re.compile(r"\d+[-/.:]\d+")
_NO_NAMES = {*HOLES, *TRUTH, "inf", "-"}  # These stand among numbers, and head none.
_KINDS = {"directed": True, "undirected": False, "mutual": False}
_FLAGS = {"1": True, "0": False, "yes": True, "no": False, **TRUTH}
_DIRECTIONS = {"type": _KINDS, "directed": _FLAGS, "isdirected": _FLAGS, "oneway": _FLAGS}


def squashed(name: Hashable) -> str:
    return re.sub(r"[\W_]", "", str(name)[:40]).lower()


def is_probability(name: Hashable) -> bool:
    return _PROBABILITY.fullmatch(squashed(name)) is not None


def mentions_probability(name: Hashable) -> bool:
    """Whether a name is such as ``click_prob``, or ``probability`` itself."""
    return any(map(is_probability, [name, *_words(name)]))


def is_weight(name: Hashable) -> bool:
    weighs = _WEIGHT.fullmatch(squashed(name)) or any(map(_WEIGHT_WORD.fullmatch, _words(name)))
    return bool(weighs) and not is_measure(name)


def is_measure(name: Hashable) -> bool:
    """Whether a name says that its numbers are no probabilities, however small."""
    if _ORDINAL.fullmatch(squashed(name)) or squashed(name) in _DIRECTIONS:
        return True
    return any(map(_MEASURE_WORD.fullmatch, _words(name))) and not mentions_probability(name)


def is_end(name: Hashable) -> bool:
    """Whether a column is named like a tail or a head."""
    return bool(_places([squashed(name)], f"{_TAIL}|{_HEAD}|from|to"))


def named_ends(names: Sequence[Hashable]) -> tuple[int, int] | None:
    """Find the ends in a header such as ``source, target`` or ``node1, node2``."""
    words = [squashed(name) for name in names[:50]]
    if "source" in words and "target" in words:
        return words.index("source"), words.index("target")
    pairs = list(map(" ".join, pairwise(words)))
    found = [(j, j + 1) for j, pair in enumerate(pairs) if _PAIR.fullmatch(pair)]
    found += [(0, 1) for pair in pairs[:1] if _FIRST_PAIR.fullmatch(pair)]
    # Graph theory goes from tail to head, and knowledge graphs from head to tail. Each is written
    # from left to right.
    if len(arrow := list(_places(words, "head|tail"))) == 2:
        found.append((arrow[0], arrow[1]))
    for *ends, last in _END_WORDS:
        tails, heads = (_places(words, end) for end in ends)
        if tails and heads:
            tail = min(tails)
            head = min(heads, key=lambda j: heads[j] != tails[tail])  # source_id takes target_id.
            if max(tail, head) <= last:
                found.append((tail, head))
    return min(found, default=None) or _qualified_ends(names[:3])


def _qualified_ends(names: Sequence[Hashable]) -> tuple[int, int] | None:
    """Find ends such as ``from_station, to_station``, which differ in their first word alone."""
    words = {j: _words(name) for j, name in enumerate(names) if not is_measure(name)}
    for (i, tail), (j, head) in permutations(words.items(), 2):
        ends = " ".join(tail[:1] + head[:1])
        if tail[1:] == head[1:] and re.fullmatch(f"(?:{_TAIL}|from) (?:{_HEAD}|to)", ends):
            return i, j
    return None


def find_ends(
    names: Sequence[Hashable], column: Callable[[int], Sequence[str]], spell: Spell
) -> tuple[int, int]:
    """Find the two ends by name, or take the first two columns if no other could be an end."""
    if len(names) < 2:
        raise InputError(f"edges need a column for each end, but there is only {list(names)}")
    if ends := named_ends(names):
        return ends
    words = [squashed(name) for name in names]
    tails, heads = _places(words, f"{_TAIL}|from"), _places(words, f"{_HEAD}|to")
    if len(names) == 2:
        return (1, 0) if 1 in tails or 0 in heads else (0, 1)
    if _TWO_OF_A_KIND.fullmatch(" ".join(words[:2])):
        return 0, 1
    if tails and heads:
        ends = min(tails), min(heads)
    elif _has_rival(names, column):
        cells = [set(column(j)) for j in range(min(len(names), 10))]
        pairs = [(1, 2), *combinations(range(len(cells)), 2)]
        ends = max(pairs, key=lambda pair: len(cells[pair[0]] & cells[pair[1]]))
    else:
        return 0, 1
    raise InputError(
        f"there are {len(names)} columns, {listing(names, 8):.200}, and it is unclear which are "
        f"the source and the target. Name the two ends, as in "
        f"{spell('columns', (names[ends[0]], names[ends[1]]))}"
    )


def _has_rival(names: Sequence[Hashable], column: Callable[[int], Sequence[str]]) -> bool:
    """Whether a column past the first two looks as much like an end as they do."""
    others = [j for j in range(2, min(len(names), 50)) if not _is_quantity(names[j])]
    if not others:
        return False
    if _ORDINAL.fullmatch(squashed(names[0])):
        return True
    first, second = set(column(0)), set(column(1))
    numeric = are_values(column(0)), are_values(column(1))
    for j in others:
        cells = {cell for cell in column(j) if cell.lower() not in _NO_NAMES}
        if not all(map(is_number, cells)):  # Words, as nodes are or as a remark is.
            aside = all(numeric) or first & second or all(_DATE.match(cell) for cell in cells)
            rival = bool(cells & (first | second)) or not aside
        elif not all(map(str.isdigit, cells)):
            rival = False
        elif not numeric[1]:  # In "1 binds 2", a few words stand between two columns of ids.
            rival = numeric[0] and len(second) <= len(cells) and bool(cells & first)
        elif not numeric[0]:
            rival = bool(cells)
        else:  # Among integers "u v weight" is the custom, so a doubt needs evidence.
            near, far = (len(second & x) / len(second | x) for x in (first, cells))
            numbered = is_count(column(0)) and len(cells) > 2 and 2 < len(second) < len(column(0))
            headed = not squashed(names[j]).isdigit()
            # In a log of contacts, "t i j", the first column has no ids and the third has many.
            timed = j == 2 and len(first) > max(2, 5 * len(first & second)) and far > 0.2
            rival = (numbered and far > near) or (headed and near == 0 < far) or timed
        if rival:
            return True
    return False


def _is_quantity(name: Hashable) -> bool:
    return is_weight(name) or is_probability(name) or is_measure(name)


def heads_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has words above numbers, and so is a header, unless it also names nodes."""
    words = words_above_numbers(row, below)
    return any(map(_is_quantity, words)) if recurs(row[:2], below) else bool(words)


def words_above_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> list[str]:
    row = row[:-1] if len(row) > 2 and row[-1] == "0" else row  # As pandas heads a Series.
    if any(map(is_number, row)):
        return []
    named = [j for j, cell in enumerate(row[:50]) if cell.lower() not in _NO_NAMES]
    return [row[j] for j in named if are_values([other[j] for other in below if j < len(other)])]


def recurs(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    return not set(filter(None, cells)).isdisjoint(cell for row in below for cell in row)


def header_error(row: Sequence[Hashable], why: str, spell: Spell) -> InputError:
    return InputError(
        f"{listing(row):.200} may be a header or an edge, as {why}. For a header, pass "
        f"{spell('header', True)}; for an edge, {spell('header', False)}"
    )


def states_direction(name: Hashable, cells: Sequence[str]) -> bool:
    """Whether a column gives each edge's direction, as Gephi's ``Type`` does."""
    found = {cell.lower() for cell in cells}
    if squashed(name) in _DIRECTIONS:  # Alone, "mutual" may be a kind of friendship.
        return not found.isdisjoint(_DIRECTIONS[squashed(name)].keys() - {"mutual"})
    return "directed" in found and found <= _KINDS.keys()


def one_way_edges(name: Hashable, cells: Sequence[str], spell: Spell) -> Mask:
    """Read a column that `states_direction`."""
    words = _DIRECTIONS.get(squashed(name), _KINDS)
    meaning = {cell: words.get(cell.lower()) for cell in dict.fromkeys(cells)}
    if unknown := [cell for cell, one_way in meaning.items() if one_way is None]:
        raise InputError(
            f"the column {name!r} gives the direction of some edges, but has {unknown[0]!r:.60} "
            f"too. Pass {spell('directed', True)} or {spell('directed', False)}"
        )
    return np.fromiter(map(meaning.__getitem__, cells), np.bool_, len(cells))


def names_direction(head: Hashable) -> bool:
    """Whether the name of the heads' column says that edges go one way."""
    return squashed(head) == "reveals"


def _words(name: Hashable) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:40]).lower())


def _places(words: list[str], end: str) -> dict[int, tuple[str, ...]]:
    """Map each column that has one of these words to what stands before and after it."""
    found = (re.fullmatch(f"({_NODE}*)(?:{end})({_NODE}*)", word) for word in words)
    return {j: match.groups() for j, match in enumerate(found) if match}
