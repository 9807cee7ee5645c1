"""Check a proof that a graph has no independent set of more than so many nodes.

This file needs only the standard library, and runs alone:

    python checker.py EDGES RESULT

EDGES has one edge, or one node, to a line. RESULT is a saved result that holds a proof.

Each step shrinks the graph and pays a whole number, so that alpha(start) <= paid + alpha(rest).
The graph maps each node to the set of its neighbours. docs/methods/proofs.md has the rules.
"""

import base64
import json
import re
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
MOST_TREE_NODES = 4096
BRANCH, EXTRA, FIRST_CLIQUE = range(3)  # The marks of a tree's candidates.

Graph = dict[int, set[int]]


class ProofError(ValueError):
    """A step does not hold."""


def check(
    nodes: Iterable[Hashable],
    edges: Iterable[Sequence[Hashable]],
    labels: Sequence[Hashable],
    steps: Iterable[Sequence[Any]],
) -> int:
    """Return the bound that the steps prove. They name each node by its position in `labels`."""
    known = {label: i for i, label in enumerate(labels)}
    number = {node: known.get(node, len(labels) + i) for i, node in enumerate(nodes)}
    graph: Graph = {v: set() for v in number.values()}
    for tail, head in edges:
        if (u := number[tail]) != (v := number[head]):
            graph[u].add(v)
            graph[v].add(u)
    paid = 0
    for count, step in enumerate(steps, 1):
        try:
            paid += RULES[step[0]](graph, *step[1:])
        except (ValueError, TypeError, LookupError, StopIteration) as error:
            cause = error if isinstance(error, ProofError) else "it is malformed, or a node is gone"
            raise ProofError(f"step {count} of the proof, {step!r:.50}, fails: {cause}") from None
    return paid + len(graph)


def need(condition: object, fault: str) -> None:
    if not condition:
        raise ProofError(fault)


def remove(graph: Graph, nodes: Iterable[int]) -> None:
    for v in nodes:
        for u in graph.pop(v):
            graph[u].remove(v)


def is_clique(graph: Graph, nodes: set[int]) -> bool:
    return all(len(nodes - graph[v]) == 1 for v in nodes)


def clique(graph: Graph, *nodes: int) -> int:
    """A set holds at most one node of a clique."""
    need(is_clique(graph, set(nodes)), "the nodes are no clique")
    remove(graph, nodes)
    return 1


def cut(graph: Graph, u: int, v: int) -> int:
    """A set stays independent when an edge goes."""
    graph[u].remove(v)
    graph[v].remove(u)
    return 0


def funnel(graph: Graph, v: int, u: int) -> int:
    """If the neighbours of v but u are a clique, some largest set holds v or u."""
    need(u in graph[v], "the two are not neighbours")
    need(is_clique(graph, graph[v] - {u}), "the other neighbours are no clique")
    common = graph[v] & graph[u]
    left, right = graph[v] - common - {u}, graph[u] - common - {v}
    room = len(left) + len(right) + 2 * len(graph[v])
    need(len(left) * len(right) <= room, "it would add too many edges")
    remove(graph, [v, u, *common])
    for a in left:
        graph[a] |= right
    for b in right:
        graph[b] |= left
    return 1


def drop(graph: Graph, v: int, *witnesses: int) -> int:
    """If every largest set held v, each would hold all of `forced`. The last witness denies it."""
    need(witnesses, "there is no witness")
    forced, near = {v}, graph[v] | {v}
    for count, u in enumerate(witnesses, 1):
        outside = graph[u] - near
        need(len(graph[u] & forced) == 1, "a witness needs just one neighbour that is forced")
        need(len(outside) == (count < len(witnesses)), "a witness has too many or few outsiders")
        for w in outside:
            forced.add(w)
            near |= graph[w] | {w}
    remove(graph, [v])
    return 0


def tree(graph: Graph, k: int, data: str, *nodes: int) -> int:
    """A search shows that a set holds at most k of these nodes. Sets are integers, as bits."""
    need(type(k) is int and k <= len(nodes) <= MOST_TREE_NODES, "the tree is of no allowed size")
    bit = {v: 1 << i for i, v in enumerate(nodes)}
    rows = [sum(bit[u] for u in graph[v] if u in bit) for v in nodes]
    remove(graph, nodes)
    read, free = numbers(base64.b64decode(data, validate=True)).__next__, (1 << len(nodes)) - 1
    stack = [(free, branches(rows, free, k, read))]
    while stack:
        free, untried = stack.pop()
        if untried:
            v = read()
            need(untried >> v & 1, "a node is tried that is no branch")
            stack.append((free ^ 1 << v, untried ^ 1 << v))
            free &= ~(rows[v] | 1 << v)
            stack.append((free, branches(rows, free, k - len(stack), read)))
    return k


def branches(rows: list[int], free: int, k: int, read: Callable[[], int]) -> int:
    """Return the free nodes that must be tried. A set holds at most k of the others."""
    need(k >= 0, "there is a larger set")
    clauses, untried = [0] * k, 0
    while free:
        node = free & -free
        free ^= node
        if (mark := read()) == BRANCH:
            untried |= node
        elif mark == EXTRA:
            clauses.append(node)
        else:
            i = mark - FIRST_CLIQUE
            need(not clauses[i] & ~rows[node.bit_length() - 1], "a clause is no clique")
            clauses[i] |= node
    size = len(rows)
    for _ in range(len(clauses) - k):
        group = sorted({read() for _ in range(read())})
        need(conflict(rows, [clauses[i] for i in group]), "some clauses have no conflict")
        need(len(rows) + len(group) <= 17 * size, "the conflicts are too long")
        excuses = (1 << len(group)) - 1 << len(rows)
        for i in group:  # Each clause gains a new node, and the new nodes form a clique.
            clauses[i] |= 1 << len(rows)
            rows.append(excuses)
    del rows[size:]
    return untried


def conflict(rows: list[int], clauses: list[int]) -> bool:
    """Whether unit propagation shows that no independent set meets all these disjoint clauses."""
    allowed = -1
    while True:
        undecided = []
        for clause in clauses:
            left = clause & allowed
            if not left:
                return True
            if left & left - 1:
                undecided.append(left)
            else:
                allowed &= ~rows[left.bit_length() - 1]
        if len(undecided) == len(clauses):
            return False
        clauses = undecided


def numbers(data: bytes) -> Iterator[int]:
    """A number is one byte, or 255 and then two bytes with the high one first."""
    stream = iter(data)
    for byte in stream:
        yield byte if byte < 255 else next(stream, 0) << 8 | next(stream, 0)


RULES: dict[str, Callable[..., int]] = {f.__name__: f for f in (clique, cut, funnel, drop, tree)}


def main(edge_list: str, result: str) -> str:
    """Names are set apart by a tab or a comma, or else by spaces. A comment begins with #."""
    lines = [line.strip() for line in Path(edge_list).read_text("utf-8-sig").splitlines()]
    rows = [re.sub(r" *[,\t] *", "\t", line) for line in lines if line and line[0] != "#"]
    names = [row.split("\t") if "\t" in row else row.split() for row in rows]
    need(all(len(row) <= 2 for row in names), f"a line of {edge_list} has over two names")
    proof = json.loads(Path(result).read_bytes())["proof"]
    need(proof["format_version"] == FORMAT_VERSION, "the proof is of another version")
    nodes, edges = {name for row in names for name in row}, [row for row in names if row[1:]]
    labels = list(map(str, proof["labels"]))
    bound = check(nodes | set(labels), edges, labels, proof["steps"])
    need(bound <= proof["bound"], f"the steps prove only {bound}, and not {proof['bound']}")
    return f"The independence number is at most {bound}."


if __name__ == "__main__":
    try:
        need(len(sys.argv) == 3, "usage: python checker.py EDGES RESULT")
        print(main(*sys.argv[1:]))
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"Not proved: {error!r}")
