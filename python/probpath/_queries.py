from collections.abc import Mapping
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core, _inputs
from ._columns import Column, Floats, Id, Table
from ._explanations import QueryExplanation, to_evidence
from ._graph import Graph, native_graph
from ._inputs import Patterns
from ._running import running
from ._settings import Differentiating, Explaining, File, Querying, fill, path


class Estimates(NamedTuple):
    """For each pair, a probability and its 95% interval."""

    probability: Floats
    low: Floats
    high: Floats


def query(graph: Graph, pattern: str, pairs: Table, **settings: Unpack[Querying]) -> Estimates:
    """For each pair, the probability that a path from its source to its target matches the pattern."""
    native = native_graph(graph)
    with running("searching", settings, Querying) as control:
        asked = _inputs.pattern(pattern), _inputs.pairs(native, pairs, control, settings)
        return Estimates(*_core.query(native, *asked, fill(_core.QueryOptions(), settings), control).T)


def features(graph: Graph, patterns: Patterns, pairs: Table, **settings: Unpack[Querying]) -> NDArray[np.float32]:
    """The probabilities of `query` for many patterns at once: a row a pair and a column a pattern."""
    native = native_graph(graph)
    with running("searching", settings, Querying) as control:
        asked = _inputs.patterns(patterns), _inputs.pairs(native, pairs, control, settings)
        table: NDArray[np.float32] = _core.features(native, *asked, fill(_core.QueryOptions(), settings), control)
    return table


def gradient(
    graph: Graph, pattern: str, pairs: Table, weights: Column = None, **settings: Unpack[Differentiating]
) -> Floats:
    """For each edge, the derivative by its probability of the sum over the pairs of weight times path probability.

    With no `weights`, those of the pairs' column `weight` are taken, or else 1.
    """
    with running("differentiating", settings, Differentiating) as control:
        derivatives: Floats = _core.gradient(*gradient_job(graph, pattern, pairs, weights, settings, control), control)
    return derivatives


def gradient_job(
    graph: Graph, pattern: str, pairs: Table, weights: Column, settings: Mapping[str, object], control: Any
) -> tuple[Any, ...]:
    native, options = native_graph(graph), fill(_core.GradientOptions(), settings)
    fill(options.query, settings)
    ends, checked = _inputs.weighted_pairs(native, pairs, weights, control, settings)
    return native, _inputs.pattern(pattern), ends, checked, options


def explain(graph: Graph, pattern: str, source: Id, target: Id, **settings: Unpack[Explaining]) -> QueryExplanation:
    """The likeliest paths between two nodes, and the edges that matter most. Print it for a report."""
    native = native_graph(graph)
    if target is None:
        raise TypeError("target must be a node's name, not None")
    with running("explaining", settings, Explaining) as control:
        asked = _inputs.pattern(pattern), _inputs.one_pair(native, source, target, control, settings)
        options = fill(_core.ExplainOptions(), settings), fill(_core.QueryOptions(), settings)
        text, drawing, evidence, losses = _core.explain_query(native, *asked, *options, control)
    return QueryExplanation(text, drawing, to_evidence(evidence), losses)


def read_patterns(file: File) -> dict[str, str]:
    """The patterns of a file of `name = pattern` lines, by name."""
    return {pattern.name: pattern.text for pattern in _core.read_patterns(path(file, "file"))}
