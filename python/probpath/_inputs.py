"""Patterns, pairs and links as the library takes them, from a file or from memory."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _columns, _core, _frames
from ._columns import Column, Table
from ._errors import InputError
from ._settings import fill, path, text, texts

Patterns: TypeAlias = Mapping[str, str] | Sequence[str]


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


def _types(settings: Mapping[str, object]) -> dict[str, str]:
    given = ("source_type", "target_type")
    return {name: text(settings[name], name) for name in given if settings.get(name) is not None}


def pairs(
    graph: Any, table: Table, control: Any, settings: Mapping[str, object], layout: Any = None, argument: str = "pairs"
) -> Any:
    """`layout` is that of a model."""
    if isinstance(table, _core.Pairs):
        return table
    types = _types(settings)
    layout = layout or _core.Layout()
    if _columns.is_file(table):
        return _core.read_pairs(graph, path(table, argument), False, fill(layout, types), control)
    if isinstance(table, tuple) and len(table) == 2 and not isinstance(table[0], tuple) and not np.isscalar(table[0]):
        raise InputError(f"{argument} could be two rows or two columns; give a list of rows, or a dict of columns")
    ends = (
        _columns.names(end, argument) for end in _frames.split(table, ("source", "target"), argument, layout.columns)
    )
    return _core.find_pairs(graph, *ends, types.get("source_type"), types.get("target_type"), layout, control)


def weighted_pairs(graph: Any, table: Table, weights: Column, control: Any, settings: Mapping[str, object]) -> Any:
    """The pairs, and the weights that are given or else those of a column named `weight`. With neither, none."""
    if weights is None and _columns.is_file(table):
        return _core.read_weighted_pairs(graph, path(table, "pairs"), fill(_core.Layout(), _types(settings)), control)
    if weights is None and _frames.is_frame(table) and (name := weight_column(table)) is not None:
        weights = table[name]
    ends = pairs(graph, table, control, settings)
    return ends, np.empty(0) if weights is None else _columns.numbers(weights, "weights", len(ends))


def weight_column(frame: Table) -> Any:
    return _frames.Header(frame, "weighted_pairs", "pairs").find("weight")


def one_pair(
    graph: Any, source: object, target: object, control: Any, settings: Mapping[str, object], layout: Any = None
) -> Any:
    """With no target, the source stands for both."""
    types = _types(settings)
    ends = _columns.names([source], "source"), None if target is None else _columns.names([target], "target")
    return _core.find_pairs(
        graph, *ends, types.get("source_type"), types.get("target_type"), layout or _core.Layout(), control
    )


def nodes(graph: Any, table: Table, control: Any, layout: Any, argument: str) -> Any:
    if _columns.is_file(table):
        return _core.read_pairs(graph, path(table, argument), True, layout, control)
    (column,) = _frames.split(table, ("node",), argument, layout.columns)
    return _core.find_pairs(graph, _columns.names(column, argument), None, None, None, layout, control)


def reading_new_links(settings: Mapping[str, object]) -> Any:
    options = fill(_core.ReadOptions(), settings)
    options.layout = _core.settle_layout(fill(_core.Layout(), _types(settings)), bool(settings.get("bipartite")))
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
    if _columns.is_file(table):
        if classes is not None:
            raise InputError(f"classes cannot be given when {argument} is a file")
        return _core.read_links(path(table, argument), options, control)
    roles: tuple[str, ...] = ("node",) if _core.classifies_nodes(options.layout) else ("source", "target")
    class_argument = argument if classes is None else "classes"
    if has_classes := classes is None and not (may_lack_classes and _lacks_classes(table, argument)):
        roles = (*roles, "class")
    ends = _frames.split(table, roles, argument, options.layout.columns)
    if has_classes:
        classes = ends.pop()
    if _frames.is_frame(table) and not options.layout.columns and (has_classes or classes is None):
        options.layout.columns = _frames.Header(table, "links", argument).record(roles)
    named = None if classes is None else _columns.names(classes, class_argument, are_classes=True)
    return _core.collect_links(
        _columns.names(ends[0], argument), _columns.names(ends[-1], argument), named, options, control
    )


def are_nodes(table: Table, classes: Column) -> bool:
    """Whether examples in memory are nodes with their classes, not links."""
    if _columns.is_file(table):
        return False
    if _frames.is_frame(table) and _frames.Header(table, "links", "examples").named("node") is not None:
        return True
    return classes is not None and _width(table, "examples") == 1


def _lacks_classes(table: Table, argument: str) -> bool:
    if not _frames.is_frame(table):
        return _width(table, argument) == 2
    header = _frames.Header(table, "links", argument)
    return header.find("class") is None and len(header.unused([])) == 2


def _width(table: Table, argument: str) -> int:
    if _frames.is_frame(table):
        return len(list(table))
    shape = _columns.as_array(table, argument).shape
    return shape[1] if len(shape) > 1 else 1
