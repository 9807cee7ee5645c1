"""The reductions, written down as steps of a proof."""

from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from ...compiled.bits import Nodes
from ...core.arrays import Mask
from ..conflicts import Graph, as_scipy, members
from ..reduce.editable import CLIQUE, CUT, DROP, FUNNEL, TRACED, Editable, editable
from ..reduce.reductions import Reduction

Step: TypeAlias = tuple[Any, ...]

_RULES = {CLIQUE: "clique", CUT: "cut", DROP: "drop", FUNNEL: "funnel"}


class TracedReduction(Reduction):
    """A reduction with its ``steps``. In them, node v of ``graph`` goes by ``names[v]``."""

    def __init__(self, graph: Graph, names: Nodes) -> None:
        super().__init__(graph)
        self.names = names
        self.steps: list[Step] = []

    def edit(self) -> Editable:
        return editable(self.graph, traced=True)

    def keep_edits(self, g: Editable) -> None:
        trace = g.trace[: g.counters[TRACED]]
        rows = zip(trace[:, 0].tolist(), *self.names[trace[:, 1:].T].tolist(), strict=True)
        for (rule, v), run in groupby(rows, key=lambda row: row[:2]):
            self.steps.append((_RULES[rule], v, *(u for _, _, u in run if u != v)))
        self.names = self.names[g.alive]
        super().keep_edits(g)

    def take_crown(self, taken: Mask) -> None:
        """A crown's neighbours are matched into it, so it is edges and lone nodes: all cliques."""
        from scipy.sparse.csgraph import maximum_bipartite_matching

        crown = members(taken)
        edges = as_scipy(*self.graph)[crown]
        partners = maximum_bipartite_matching(edges, perm_type="column")
        pairs = np.column_stack([self.names[crown], self.names[partners]]).tolist()
        for (v, u), matched in zip(pairs, (partners >= 0).tolist(), strict=True):
            self.steps.append(("clique", v, u) if matched else ("clique", v))
        kept = ~taken
        kept[edges.indices] = False
        self.names = self.names[kept]
        super().take_crown(taken)
