"""Path probabilities as a differentiable function of the edges' probabilities, for PyTorch."""

from typing import Any, Unpack

import torch
from torch.autograd.function import once_differentiable

from . import _inputs
from ._columns import Table
from ._gradients import gradient
from ._graph import Graph, native_graph
from ._queries import query
from ._running import running
from ._settings import Pivoting, switch

__all__ = ["path_probabilities"]


def path_probabilities(
    graph: Graph,
    pattern: str,
    pairs: Table,
    probabilities: torch.Tensor,
    *,
    by_row: bool = False,
    **settings: Unpack[Pivoting],
) -> torch.Tensor:
    """For each pair, the probability of a matching path when the graph's edges have these probabilities.

    They are in the order of `graph.edges()`, or with `by_row` in that of `graph.rows()`. The result has their type and
    device. Values and gradients are unbiased estimates from the worlds of one seed, so give each step of a training
    another `seed`. With `labels`, other edges get a gradient of 0, which is faster.
    """
    native = native_graph(graph)
    if not isinstance(probabilities, torch.Tensor) or not probabilities.is_floating_point():
        raise TypeError("probabilities must be a tensor of floating-point numbers")
    if isinstance(pairs, torch.Tensor):
        pairs = pairs.detach().cpu().numpy()
    with running("finding", settings, Pivoting) as control:
        ends = _inputs.pairs(native, pairs, control, settings)
    result: torch.Tensor = _PathProbabilities.apply(
        probabilities, graph, pattern, ends, switch(by_row, "by_row"), settings
    )
    return result


def _to_numpy(tensor: torch.Tensor) -> Any:
    return tensor.detach().cpu().double().numpy()


class _PathProbabilities(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        ctx: Any,
        probabilities: torch.Tensor,
        graph: Graph,
        pattern: str,
        pairs: Table,
        by_row: bool,
        settings: Pivoting,
    ) -> Any:
        changed = graph.with_row_probabilities if by_row else graph.with_probabilities
        ctx.question = changed(_to_numpy(probabilities)), pattern, pairs
        ctx.by_row, ctx.settings = by_row, settings
        asking: Any = {name: value for name, value in settings.items() if name != "labels"}
        return probabilities.new_tensor(query(*ctx.question, **asking).probability)

    @staticmethod
    @once_differentiable  # type: ignore[untyped-decorator]
    def backward(ctx: Any, weights: torch.Tensor) -> Any:
        graph, pattern, pairs = ctx.question
        derivatives = gradient(graph, pattern, pairs, _to_numpy(weights), **ctx.settings)
        if ctx.by_row:
            derivatives = graph.row_gradient(derivatives)
        return weights.new_tensor(derivatives), None, None, None, None, None
