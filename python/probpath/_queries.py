from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _columns, _core, _frames, _inputs
from ._columns import Column, Floats, Id, Table
from ._explanations import QueryExplanation, to_evidence
from ._graph import Graph, native_graph
from ._inputs import Patterns
from ._results import Columns, Estimates
from ._running import running
from ._settings import Differentiating, Explaining, File, Querying, count, fill, path

Need = Literal["any", "all"]


def query(graph: Graph, pattern: str, pairs: Table, **settings: Unpack[Querying]) -> Estimates:
    """For each pair, the probability that a path from its source to its target matches the pattern."""
    native = native_graph(graph)
    with running("searching", settings, Querying) as control:
        asked = _inputs.pattern(pattern), _inputs.pairs(native, pairs, control, settings)
        return Estimates._of_rows(_core.query(native, *asked, fill(_core.QueryOptions(), settings), control))


def query_set(
    graph: Graph, pattern: str, sources: Column, targets: Column, *, need: Need, **settings: Unpack[Querying]
) -> Estimates:
    """For each target, the probability that any of the sources has a matching path to it, or that all of them have.

    The sources' paths may share edges, so this does not follow from their own probabilities.
    """
    native = native_graph(graph)
    with running("searching", settings, Querying) as control:
        asked = _inputs.pattern(pattern), _inputs.source_set(sources, need, settings, "sources")
        # The reader takes pairs, so each target is paired with itself.
        names = _columns.names(targets, "targets")
        table = _frames.of_columns([(end, names) for end in _inputs.ENDS], "targets")
        ends = _inputs.pairs(native, table, control, {**settings, "source_type": settings.get("target_type")})
        return Estimates._of_rows(_core.query_set(native, *asked, ends, fill(_core.QueryOptions(), settings), control))


def top(
    graph: Graph,
    pattern: str,
    source: Id | Column,
    k: int = 10,
    *,
    need: Need | None = None,
    **settings: Unpack[Querying],
) -> Columns:
    """The `k` likeliest targets of a source, as the columns `source`, `target`, `probability`, `low` and `high`.

    With `need`, the source is a set of nodes, as in `query_set`. With `target_type`, only such nodes are ranked.
    """
    native = native_graph(graph)
    with running("ranking", settings, Querying) as control:
        if need is None and np.isscalar(source):
            asked = _inputs.selection(settings, source=_inputs.node_name(source, "source"))
        else:
            asked = _inputs.source_set(source, need, settings, "source")
        asked.top = count(k, "k")
        names, rows = _core.top(native, _inputs.pattern(pattern), asked, fill(_core.QueryOptions(), settings), control)
    sources = np.full(len(names), asked.source or f"{need}({','.join(asked.sources)})", object)
    return Columns(source=sources, target=np.array(names, object), **Estimates._of_rows(rows)._asdict())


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

    With no `weights`, those of the pairs' column `weight` are taken, or else 1. `Graph.row_gradient` puts the
    result in the order of the rows that the graph was built from.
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
    ends = {"source": _inputs.node_name(source, "source"), "target": _inputs.node_name(target, "target")}
    with running("explaining", settings, Explaining) as control:
        asked = _inputs.pattern(pattern), _inputs.selection(settings, **ends)
        options = fill(_core.ExplainOptions(), settings), fill(_core.QueryOptions(), settings)
        text, drawing, evidence, losses = _core.explain_query(native, *asked, *options, control)
    return QueryExplanation(text, drawing, to_evidence(evidence), losses)


def read_patterns(file: File) -> dict[str, str]:
    """The patterns of a file of `name = pattern` lines, by name."""
    return {pattern.name: pattern.text for pattern in _core.read_patterns(path(file, "file"))}
