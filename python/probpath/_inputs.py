"""Patterns, pairs and links as the library takes them, from a file or from memory."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias

import numpy as np

from . import _columns, _core, _frames
from ._columns import Column, Table
from ._errors import InputError, warning_to
from ._settings import fill, text, texts

Patterns: TypeAlias = Mapping[str, str] | Sequence[str]
ENDS = ("source", "target")


def pattern(value: object, name: str = "", argument: str = "pattern") -> Any:
    try:
        return _core.Pattern(text(value, argument), name)
    except InputError as error:
        raise InputError(f"{argument}: {error}") from None


def patterns(values: object) -> list[Any]:
    named = values.items() if isinstance(values, Mapping) else [("", one) for one in texts(values, "patterns")]
    if not named:
        raise InputError("patterns is empty")
    return [pattern(one, text(name, "each name in patterns"), "patterns") for name, one in named]


def types(settings: Mapping[str, object]) -> dict[str, str]:
    given = ("source_type", "target_type")
    return {name: text(settings[name], name) for name in given if settings.get(name) is not None}


def _pair_table(table: Table, argument: str) -> Any:
    is_two = isinstance(table, tuple) and len(table) == 2 and not _frames.has_options(table)
    if is_two and not isinstance(table[0], tuple) and not np.isscalar(table[0]):
        raise InputError(f"{argument} could be two rows or two columns; give a list of rows, or a dict of columns")
    return _frames.native(table, argument, ENDS)


def _both_types(settings: Mapping[str, object]) -> tuple[str | None, str | None]:
    return types(settings).get("source_type"), types(settings).get("target_type")


def pairs(
    graph: Any, table: Table, control: Any, settings: Mapping[str, object], layout: Any = None, argument: str = "pairs"
) -> Any:
    """`layout` is that of a model."""
    if isinstance(table, _core.Pairs):
        return table
    given = _pair_table(table, argument)
    return _core.read_pairs(graph, given, False, _both_types(settings), layout or _core.Layout(), control)


def weighted_pairs(graph: Any, table: Table, weights: Column, control: Any, settings: Mapping[str, object]) -> Any:
    """The pairs, and the weights that are given or else those of a column named `weight`, or else ones."""
    if weights is None:
        return _core.read_weighted_pairs(graph, _pair_table(table, "pairs"), _both_types(settings), control)
    ends = pairs(graph, table, control, settings)
    return ends, _columns.numbers(weights, "weights", len(ends))


def one_pair(
    graph: Any, source: object, target: object, control: Any, settings: Mapping[str, object], layout: Any = None
) -> Any:
    """With no target, the source stands for both. Only a model, whose `layout` is given, answers for unknown nodes."""
    ends = zip(ENDS, [source] if target is None else [source, target], strict=False)
    table = _frames.of_columns([(end, _columns.names([name], end)) for end, name in ends], "pair")
    # The refusal stands in for the reader's warning.
    with warning_to(lambda _: None) if layout is None else nullcontext():
        pair = _core.read_pairs(graph, table, target is None, _both_types(settings), layout or _core.Layout(), control)
    if layout is None and not pair.are_known:
        raise InputError(f"the graph lacks the node {source!r} or {target!r}; its nodes() lists those that it has")
    return pair


def _node_table(table: Table, argument: str, *layouts: tuple[str, ...]) -> Any:
    found = _frames.native(table, argument, *layouts)
    if (place := 0 if len(found.names) == 1 else _frames.find(found.names, "node")) is not None:
        found.choose(place, "source")
        if len(found.names) == len(layouts[0]) == 2:
            found.choose(1 - place, "class")
    return found


def nodes(graph: Any, table: Table, control: Any, layout: Any, argument: str) -> Any:
    return _core.read_pairs(graph, _node_table(table, argument, ("node",)), True, (None, None), layout, control)


def reading_new_links(settings: Mapping[str, object]) -> Any:
    options = fill(_core.ReadOptions(), settings)
    options.layout = fill(_core.Layout(), types(settings))
    options.layout.undirected = options.undirected
    if settings.get("bins"):
        options.max_classes = 0
    return options


def reading_like(layout: Any) -> Any:
    options = _core.ReadOptions()
    options.layout, options.max_classes = layout, 0
    return options


def links(
    table: Table,
    classes: Column,
    options: Any,
    control: Any,
    *,
    may_lack_classes: bool = False,
    argument: str = "links",
) -> Any:
    """The classes are given apart, or are a column of the table."""
    if _columns.is_file(table) and classes is not None:
        raise InputError(f"classes cannot be given when {argument} is a file")
    of_nodes = _core.classifies_nodes(options.layout)
    ends = ("node",) if of_nodes else ENDS
    layouts = [ends] if classes is not None else [(*ends, "class"), ends] if may_lack_classes else [(*ends, "class")]
    given = (_node_table if of_nodes else _frames.native)(table, argument, *layouts)
    if classes is None:
        return _core.read_links(given, options, control)
    given.choose(len(given.names), "class")
    given.add("class", _columns.names(classes, "classes", are_classes=True), "classes")
    found = _core.read_links(given, options, control)
    # Later tables may well hold their classes in a column that this one's had to give way in.
    found.layout.columns = "source:class" if of_nodes else "source:target:class"
    return found


def examples(table: Table, classes: Column, options: Any, control: Any) -> Any:
    """Links, or nodes with their classes."""
    layouts = [(*ENDS, "class")] if classes is None else [ENDS, ("node",)]
    given = table if _columns.is_file(table) else _frames.native(table, "examples", *layouts)
    names = getattr(given, "names", [])
    if _frames.find(names, "node") is not None or len(names) == 1:
        options.layout.columns, options.layout.target_type = "source:class", options.layout.source_type
    return links(given, classes, options, control, argument="examples")
