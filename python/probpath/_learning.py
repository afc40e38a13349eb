from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, Unpack

from . import _columns, _core, _inputs
from ._classifier import Classifier
from ._columns import Column, Table
from ._display import table_html, text_html
from ._errors import InputError
from ._graph import Graph, native_graph
from ._results import of_rows
from ._running import running
from ._settings import Learning, LearningGraph, fill, text, texts

Result = TypeVar("Result", Classifier, Graph)
Start = float | tuple[float, float] | None
Connections = Mapping[str, tuple[str, str]] | None


class CurvePoint(NamedTuple):
    epoch: int
    examples: int
    metric: str
    value: float


@dataclass(frozen=True)
class Learned(Generic[Result]):
    """What was learned, and the losses and scores along the way. `pandas.DataFrame(learned.curves)` tabulates those."""

    result: Result
    curves: list[CurvePoint]

    def __repr__(self) -> str:
        return f"<probpath.Learned: {self.result!r} and {len(self.curves):,} points of curves>"

    def _repr_html_(self) -> str:
        latest = {point.metric: point._asdict() for point in self.curves}
        return text_html(repr(self.result)) + table_html(of_rows(list(latest.values())))


def learn(
    examples: Table,
    classes: Column = None,
    *,
    pattern: str,
    graph: Graph | None = None,
    init: Start = None,
    connect: Connections = None,
    validation: Table = None,
    **settings: Unpack[Learning],
) -> Learned[Classifier]:
    """Fits edge probabilities so that the pattern leads to each example's class, as `probpath learn` does.

    The examples are links, or nodes: a frame with a column `node`, or one column of them with `classes` beside it.
    `init` is where the learned edges start: a probability or a range. `connect` maps a label to two node types, and
    adds an edge from each node of the first to each of the second. `validation` is a table, or a tuple of one and its
    classes.

    With no `epochs`, it runs until it has converged, and with no `rate` it chooses one. The last point of the curves
    has the metric "converged", which is 1 or 0. If it is 0, a warning says how far off the result is.
    """
    with running("learning", settings, Learning) as control:
        options, linking = _options(settings, init, connect), fill(_core.LinkOptions(), settings)
        if graph is not None:
            linking.graph = native_graph(graph)
        links = _inputs.examples(examples, classes, _inputs.reading_new_links(settings), control)
        if validation is not None:
            table, held_classes = validation if _is_table_and_column(validation) else (validation, None)
            linking.validation = _inputs.links(
                table, held_classes, _inputs.reading_like(links.layout), control, argument="validation"
            )
        model, curves = _core.learn_links(links, _inputs.pattern(pattern), linking, options, control)
    return Learned(Classifier._wrap(model), [CurvePoint(*point) for point in curves])


def learn_graph(
    graph: Graph,
    pattern: str,
    pairs: Table,
    wanted: float | Column = None,
    *,
    init: Start = None,
    connect: Connections = None,
    validation: Table = None,
    **settings: Unpack[LearningGraph],
) -> Learned[Graph]:
    """Fits edge probabilities so that the pattern joins each pair with its wanted probability.

    With no `wanted`, those are a column of `pairs`. `validation` is such a table, or a tuple of pairs and their own.
    It stops as `learn` does.
    """
    native = native_graph(graph)
    with running("learning", settings, LearningGraph) as control:
        training = _inputs.wanted_pairs(native, pairs, wanted, control, settings, ("pairs", "wanted"))
        held_out = _core.WantedPairs()
        if validation is not None:
            is_two = isinstance(validation, tuple) and len(validation) == 2 and not isinstance(validation[1], str)
            table, values = validation if is_two else (validation, None)
            held_out = _inputs.wanted_pairs(native, table, values, control, settings, ("validation", "validation"))
        options = _options(settings, init, connect)
        result, curves = _core.learn_graph(native, _inputs.pattern(pattern), training, held_out, options, control)
    # Edges that `connect` adds have no rows.
    learned = graph._derived(result) if result.edge_count == graph.edge_count else Graph._wrap(result)
    return Learned(learned, [CurvePoint(*point) for point in curves])


def _is_table_and_column(value: object) -> bool:
    return (
        isinstance(value, tuple)
        and len(value) == 2
        and not isinstance(value[0], tuple)
        and not isinstance(value[1], str)
    )


def _options(settings: Mapping[str, object], init: Start, connect: Connections) -> Any:
    options = fill(_core.LearnOptions(), settings)
    fill(options.query, settings)
    if options.resume and not options.checkpoint:
        raise InputError("resume needs checkpoint=, the file that the earlier run kept its state in")
    if init is not None:
        options.start = _core.ProbabilityRange(*_columns.probabilities(init, "init", 2).tolist())
    if connect is not None:
        if not isinstance(connect, Mapping) or any(len(texts(types, "connect")) != 2 for types in connect.values()):
            raise TypeError("connect must map each label to two node types")
        options.connections = [_core.Connection(text(label, "connect"), *types) for label, types in connect.items()]
    return options
