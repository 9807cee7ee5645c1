"""Policies that decide before the graph is known, by learning to predict it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from graphopt import FeedbackGraph, InputError
from graphopt.core.names import Names
from graphopt.core.scalars import choice, integer

from ..arguments import check_model_size
from ..arrays import Floats
from ..oracles.oracle import Oracle
from .decisions import Decision, Policy
from .inputs import checked_rewards, graph_on_actions, named_context
from .squarecb import SquareCBG

# These three were chosen by trial.
_FLOOR = 1e-6  # No edge is ruled out, so that every action can still be revealed.
_STEP = 4.0  # With a sixth of it, edges that are still believed in replace real exploration.
_FIRST_SQUARE = 1e-8


class UnknownGraph:
    """Run a policy on a predicted graph, and learn the graph from what each round shows.

    The logistic estimator has a model for each edge, ``G[i, j] = max(1e-6, sigmoid(w[i, j] @ x))``,
    so put a constant in the context. With ``g`` the prediction minus the outcome, an edge adds
    ``g^2 (x @ x)^2`` to its ``A``, and takes ``4 g x / sqrt(A)`` from its ``w``, as AdaGrad would.
    These constants were chosen by trial. Memory and time grow with K squared.

    Parameters
    ----------
    policy
        Any policy that takes edge probabilities. It is used as it is, not copied.
    actions
        The number of actions, K.
    feedback
        With ``"row"``, the rewards that came show which edges of the played action fired, so give
        a round's rewards in one call, even if there are none. With ``"graph"``, `learn` is also
        given the round's whole graph.
    estimator
        ``"logistic"``, or ``"counts"``, which ignores the context and predicts
        ``(times fired + 1/2) / (times shown + 1)``.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = UnknownGraph(SquareCBG(Ridge(2, 1)), actions=2, estimator="counts")
    >>> policy.learn(Decision(0, context=np.ones(1)), {0: 0.3})
    >>> policy.predict_graph([1.0]).to_dense()
    array([[0.75, 0.25],
           [0.5 , 0.5 ]])
    """

    def __init__(
        self, policy: Policy, actions: int, *, feedback: str = "row", estimator: str = "logistic"
    ) -> None:
        if isinstance(policy, type) or not (hasattr(policy, "decide") and hasattr(policy, "learn")):
            raise InputError(f"policy must be an object with decide and learn, not {policy!r:.60}")
        self._policy, self._size = policy, integer(actions, "actions")
        check_model_size(self._size**2, "actions x actions")
        whole = choice(feedback, "feedback", ("row", "graph")) == "graph"
        self.sees_graph = "after" if whole else "never"
        self.reward_limits = getattr(policy, "reward_limits", None)
        self._logistic = choice(estimator, "estimator", ("logistic", "counts")) == "logistic"
        self._names: Names = getattr(policy, "feature_names", ())  # Its decisions hold this order.
        self._labels: Names = ()
        # For each edge: its weights, from the first context on, and its squared gradients' sum.
        # Or else the times that it fired, and that it was shown.
        self._weights: Floats | None = None
        self._sums = np.full((actions, actions), _FIRST_SQUARE if self._logistic else 0.0)

    def decide(self, context: Any, graph: object = None) -> Decision:
        """Choose an action on the predicted graph. ``graph`` is never looked at."""
        values, names = named_context(context, self._names, self._labels or range(self._size))
        weights = self._weights_for(x := _features(values))
        decision = self._policy.decide(context, self._graph(weights, x))
        self._weights, self._names = weights, names
        return replace(decision, context=values) if decision.context is None else decision

    def learn(self, decision: Decision, rewards: Mapping[int, float], graph: Any = None) -> None:
        """Take in a round's rewards and, with ``feedback="graph"``, the graph that it had."""
        if not isinstance(decision, Decision) or decision.context is None:
            raise InputError(f"decision must be what decide returned, not {decision!r:.60}")
        if (graph is not None) != (self.sees_graph == "after"):
            raise InputError('learn takes the round\'s graph if, and only if, feedback is "graph"')
        x = _features(named_context(decision.context, self._names, ())[0])
        weights, labels = self._weights_for(x), self._labels
        if graph is None:
            action = integer(decision.action, "the decision's action", 0, self._size - 1)
            rows, fired = slice(action, action + 1), checked_rewards(rewards, self._size)[1] * 1.0
        else:
            graph, labels = graph_on_actions(graph, self._size, labels)
            rows, fired = slice(None), graph.to_dense()
        self._policy.learn(decision, rewards)
        # joblib hands its workers large arrays that are read-only.
        weights, self._sums = (np.require(each, requirements="W") for each in (weights, self._sums))
        self._weights, self._labels = weights, labels
        if self._logistic:
            errors = self._chances(weights, x, rows) - fired
            self._sums[rows] += (errors * (x @ x)) ** 2
            weights[rows] -= (_STEP * errors / np.sqrt(self._sums[rows]))[:, :, None] * x
        else:
            self._sums[rows] += 1.0
            weights[rows, :, 0] += fired

    def estimates(self, context: Any) -> Floats:
        """Return each action's expected reward in a context, from the policy within."""
        if not hasattr(self._policy, "estimates"):
            raise InputError(f"{type(self._policy).__name__} has no method estimates(context)")
        return np.asarray(self._policy.estimates(context))

    def predict_graph(self, context: Any) -> FeedbackGraph:
        """Return the graph on which the policy would decide in this context."""
        x = _features(named_context(context, self._names, self._labels or range(self._size))[0])
        return self._graph(self._weights_for(x), x)

    def _graph(self, weights: Floats, x: Floats) -> FeedbackGraph:
        return FeedbackGraph(self._chances(weights, x, slice(None)), labels=self._labels or None)

    def _chances(self, weights: Floats, x: Floats, rows: slice) -> Floats:
        chances: Floats
        if self._logistic:
            chances = np.maximum(expit(weights[rows] @ x), _FLOOR)
        else:
            chances = (weights[rows, :, 0] + 0.5) / (self._sums[rows] + 1.0)
        return chances

    def _weights_for(self, x: Floats) -> Floats:
        features = x.size if self._logistic else 1
        if self._weights is None:
            check_model_size(self._size**2 * features, "actions x actions x features")
            return np.zeros((self._size, self._size, features))
        if features != (known := self._weights.shape[2]):
            raise InputError(f"context has {features} numbers, but the first had {known}")
        return self._weights


class SquareCBUG(UnknownGraph):
    """SquareCB.UG: `SquareCBG` inside `UnknownGraph`, with the parameters of both.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = SquareCBUG(Ridge(actions=2, dimension=1), seed=0)
    >>> decision = policy.decide([1.0])
    >>> policy.learn(decision, {decision.action: 1.0})
    """

    def __init__(
        self,
        oracle: Oracle,
        *,
        feedback: str = "row",
        estimator: str = "logistic",
        scale: float = 10.0,
        exponent: float = 0.5,
        tol: float | None = None,
        seed: int | None = None,
    ) -> None:
        policy = SquareCBG(oracle, scale=scale, exponent=exponent, tol=tol, seed=seed)
        super().__init__(policy, oracle.actions, feedback=feedback, estimator=estimator)


def _features(context: Floats) -> Floats:
    """An empty context counts as the constant 1, or every edge would stay at one half."""
    return context.ravel() if context.size else np.ones(1)
