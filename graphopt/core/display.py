"""A result as a table: for a terminal, a notebook or pandas."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import fields
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS, MOST_ITEMS = 30, 12
LONGEST_NAME = 40

# Without these classes, a notebook would typeset what stands between two dollar signs.
_NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'


class Displayed:
    """A dataclass that prints in a few lines at any size, and turns into a frame."""

    def __init_subclass__(cls) -> None:
        cls.__repr__ = short_repr  # type: ignore[method-assign]  # `dataclass` keeps it.

    def to_pandas(self) -> "pd.DataFrame":
        """Return a frame indexed by node. A set has a row for each member.

        What holds no value for each node gives one row of its fields.
        """
        import pandas as pd

        labels, columns = by_node(self)
        if not columns:
            return pd.DataFrame([_shown_fields(self)])
        index = pd.Index(list(labels), name="node", tupleize_cols=False)
        return pd.DataFrame(columns, index=index, copy=True)


def short_repr(result: Any) -> str:
    """Write a dataclass as `dataclass` would, with long arrays and tuples cut short."""
    with np.printoptions(threshold=MOST_ITEMS, edgeitems=3, linewidth=10**6):
        parts = [f"{name}={_abridged(value)}" for name, value in _shown_fields(result).items()]
    return f"{type(result).__name__}({', '.join(parts)})"


def _shown_fields(result: Any) -> dict[str, Any]:
    return {each.name: getattr(result, each.name) for each in fields(result) if each.repr}


def _abridged(value: object) -> str:
    if isinstance(value, tuple) and len(value) > MOST_ITEMS:
        return f"({', '.join(map(repr, value[:6]))}, ... {len(value):,} in all)"
    return repr(value)


def printable(text: object) -> str:
    """Spell out control characters, so that a name in a file cannot steer what shows it."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def figure(value: float) -> str:
    return f"{value:.9g}"


def in_brief(result: Any) -> str:
    """Return the value if it is optimal, and otherwise the bounds."""
    if result.status == "optimal":
        return figure(result.value)
    return f"{figure(result.lower_bound)} to {figure(result.upper_bound)}"


def summary(result: Any) -> list[tuple[str, str]]:
    """Return the rows of the value, the bounds and the status."""
    titles = {"fractional_domination": "fractional domination number", "lovasz_theta": "theta"}
    name = getattr(result, "quantity", "value")
    bounds = f"{figure(result.lower_bound)} to {figure(result.upper_bound)}"
    title = titles.get(name, name.replace("_", " "))
    rows = [(title, figure(result.value)), ("bounds", bounds), ("status", str(result.status))]
    if (proof := getattr(result, "proof", None)) is not None:
        stop = f"; the {proof.stopped_by.replace('_', ' ')} ended it" if proof.stopped_by else ""
        rows.append(("proof", f"at most {proof.bound}, in {len(proof.steps):,} steps{stop}"))
    return rows


def comparison(heading: str, results: dict[str, Any]) -> list[tuple[str, ...]]:
    """Return a header, and a row for each named result."""
    return [(heading, "value", "lower bound", "upper bound", "status")] + [
        (name.replace("_", " "), *map(figure, (r.value, r.lower_bound, r.upper_bound)), r.status)
        for name, r in results.items()
    ]


def by_node(result: Any) -> tuple[Sequence[Hashable], dict[str, NDArray[Any]]]:
    """Return the labels of a result's rows and its columns, of which the first is the answer."""
    if hasattr(result, "nodes"):
        return result.nodes, {"position": result.indices}
    if hasattr(result, "probabilities"):
        prices = getattr(result, "prices", None) or {}
        columns = {f"price of {name}": x for name, x in prices.items() if name != "constraints"}
        return result.labels, {"probability": result.probabilities, **columns}
    if hasattr(result, "weights"):
        return result.labels, {"weight": result.weights, "dual": result.dual}
    if hasattr(result, "primal"):
        return result.labels, {"primal diagonal": result.primal.diagonal()}
    return (), {}


def largest(values: NDArray[Any]) -> tuple[NDArray[np.intp], str]:
    """Return the positions of the few largest values above 0, and a line on the rest, if any."""
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(values > 0)]
    rest = values[order[MOST_ROWS:]]
    more = f"and {rest.size:,} more, with {rest.sum():.3g} in all" if rest.size else ""
    return order[:MOST_ROWS], more


def result_html(result: Any) -> str:
    labels, columns = by_node(result)
    html = html_table(summary(result))
    if not labels:
        return html
    rows: list[tuple[object, ...]]
    if hasattr(result, "nodes"):
        rows = list(zip(labels[:MOST_ROWS], result.indices, strict=False))
        left = len(labels) - MOST_ROWS
        more = f"and {left:,} more" if left > 0 else ""
    else:
        shown, more = largest(next(iter(columns.values())))
        rows = [(labels[i], *(f"{x[i]:.6g}" for x in columns.values())) for i in shown]
    return html + html_table([("node", *columns), *rows]) + html_paragraphs([more] if more else [])


def html_table(rows: Iterable[Sequence[object]]) -> str:
    """Make the first row the header."""
    lines: list[str] = []
    for row in rows:
        tag = "td" if lines else "th"
        lines.append("".join(f"<{tag}>{escape(_short(cell))}</{tag}>" for cell in row))
    return f"<table {_NO_MATH}>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def html_paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p {_NO_MATH}>{escape(printable(text))}</p>" for text in texts)


def _short(cell: object) -> str:
    text = printable(cell)
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"
