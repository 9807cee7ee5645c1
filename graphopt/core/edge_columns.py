"""Which columns of a table of edges hold the two ends, by their names. Files and frames agree."""

import re
from collections.abc import Hashable, Sequence
from itertools import pairwise

_NODE = "(?:node|vertex|id|name|label|action|user)"
_TAIL, _HEAD = "source|src|tail|origin|sender", "target|tgt|dst|dest|destination|head|receiver"
PAIR = re.compile(rf"({_NODE}+)[01a]? \1[12b]|u v|i j")
# Headers that are trusted only over the first two columns.
_ROLE = "(?:person|friend|user|item|parent|child|follow(?:er|ee|ed|s)|action|reveals|neighbou?r)"
_FIRST_PAIR = re.compile(rf"(\D+)1 \1[2]|(\D{{3,}})a \2b|{_ROLE} {_ROLE}|von nach")
# The words for a tail and a head, and the last column in which they can be trusted: further to
# the right, "from" and "start" are more often times.
_END_WORDS = ((_TAIL, _HEAD, 50), ("from|start|source", "to|end|target", 2))


def named_ends(names: Sequence[Hashable]) -> tuple[int, int] | None:
    """Find the ends in a header such as ``source, target`` or ``node1, node2``."""
    words = [squashed(name) for name in names[:50]]
    pairs = list(map(" ".join, pairwise(words)))
    found = [(j, j + 1) for j, pair in enumerate(pairs) if PAIR.fullmatch(pair)]
    found += [(0, 1) for pair in pairs[:1] if _FIRST_PAIR.fullmatch(pair)]
    for *ends, last in _END_WORDS:
        tails, heads = (_columns(words, end) for end in ends)
        if tails and heads:
            tail = min(tails)
            head = min(heads, key=lambda j: heads[j] != tails[tail])  # source_id takes target_id.
            found += [(tail, head)] * (max(tail, head) <= last)
    return min(found, default=None)


def tails_and_heads(names: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    """Return every column that is named like a tail, and every one named like a head."""
    words = [squashed(name) for name in names]
    return list(_columns(words, f"{_TAIL}|from")), list(_columns(words, f"{_HEAD}|to"))


def squashed(name: Hashable) -> str:
    return re.sub(r"[\W_]", "", str(name)[:40]).lower()


def _columns(words: list[str], end: str) -> dict[int, tuple[str, ...]]:
    """Map each column that has one of these words to what stands before and after it."""
    found = (re.fullmatch(f"({_NODE}*)(?:{end})({_NODE}*)", word) for word in words)
    return {j: match.groups() for j, match in enumerate(found) if match}
