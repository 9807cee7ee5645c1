"""`graphbandit evaluate`. Its target is a saved agent or an action, so that no file's code runs."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from graphopt import InputError

from ..saving.files import load_policy
from ..serving.agent import Agent
from .estimators import Evaluation, evaluate

EXAMPLE = "Example: graphbandit evaluate decisions.jsonl --agent shop.json"


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="An agent's log, or a table.")],
    agent: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The target: a saved agent.")
    ] = None,
    action: Annotated[
        str | None, typer.Option(metavar="NAME", help="The target: always play this action.")
    ] = None,
    unanswered: Annotated[
        str | None,
        typer.Option(metavar="REWARD|skip", help="What a decision with no feedback means."),
    ] = None,
    action_column: Annotated[str, typer.Option(metavar="NAME", help="In a table.")] = "action",
    reward_column: Annotated[str, typer.Option(metavar="NAME", help="In a table.")] = "reward",
    propensity: Annotated[
        str | None, typer.Option(metavar="NAME", help="A table's column of propensities.")
    ] = None,
    trust_pickle: Annotated[
        bool, typer.Option("--trust-pickle", help="Run the code in an agent that you saved.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Estimate from logged rounds the mean reward of another policy (off-policy evaluation)."""
    if (agent is None) == (action is None):
        raise InputError("name one target: --agent FILE or --action NAME")
    target = action if agent is None else load_policy(agent, trust_pickle=trust_pickle)
    if agent is not None and not isinstance(target, Agent):
        raise InputError(f"{agent} holds {type(target).__name__}, but the target must be an Agent")
    result = evaluate(
        log,
        target,
        unanswered=_silence(unanswered),
        action=action_column,
        reward=reward_column,
        propensity=propensity,
    )
    print(msgspec.json.encode(result).decode() if json else _table(result))


def _silence(given: str | None) -> float | Literal["skip"] | None:
    if given is None:
        return None
    try:
        return "skip" if given == "skip" else float(given)
    except ValueError:
        raise InputError(f"--unanswered must be skip or a reward, not {given!r}") from None


def _table(result: Evaluation) -> str:
    rows = {
        "Value (self-normalised)": f"{result.value:.4g}",
        "95% interval": f"{result.low:.4g} to {result.high:.4g}",
        "Inverse propensity": f"{result.plain:.4g}",
        "Doubly robust": f"{result.doubly_robust:.4g}",
        "Effective sample size": f"{result.effective_size:,.1f}",
        "Unsupported choices": f"{100 * result.unsupported:.3g}%",
        "Rounds used": f"{result.rounds:,}",
        "Rounds with no feedback": f"{result.unanswered:,}",
    }
    return "\n".join(f"{name:25}{value}" for name, value in rows.items())
