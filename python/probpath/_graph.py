from typing import Any, Self, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from . import _columns, _core, _frames, _inputs
from ._columns import Column, Floats, Table
from ._errors import InputError, warn
from ._running import running
from ._settings import Duplicates, File, Running, Typing, check_names, fill, path, text
from ._stored import Stored


class Building(Running, Typing, total=False):
    undirected: bool
    duplicates: Duplicates


class Reading(Running, total=False):
    undirected: bool
    duplicates: Duplicates


class Graph(Stored):
    """Nodes joined by labelled edges, each of which exists with its own probability.

    A node is named by a string or a whole number; 7 and "7" are the same. However the edges are given, they are ordered
    by label, directed before undirected, source and target, with names compared as text.
    """

    def __init__(self, *tables: File, **settings: Unpack[Reading]) -> None:
        """Reads tables of edges, each with any table options after commas, or a file written by `save`."""
        if not tables:
            raise TypeError("Graph needs one or more tables; see also from_arrays, from_pandas and from_scipy")
        with running("reading", settings, Reading) as control:
            files = [path(table, "tables") for table in tables]
            self._native = _core.Graph.read(files, fill(_core.ReadOptions(), settings), control)

    @classmethod
    def from_arrays(
        cls,
        sources: Column,
        targets: Column,
        probabilities: float | Column = 1.0,
        labels: str | Column = "edge",
        **settings: Unpack[Building],
    ) -> Self:
        """An edge for each row. One probability, or one label, stands for all."""
        columns = {"sources": sources, "targets": targets, "probabilities": probabilities, "labels": labels}
        return cls._build(list(columns.items()), settings)

    @classmethod
    def from_pandas(
        cls,
        frame: Table,
        *,
        source: str | None = None,
        target: str | None = None,
        probability: str | None = None,
        label: str | None = None,
        **settings: Unpack[Building],
    ) -> Self:
        """An edge for each row. Each argument names a column; by default they are found by name, as in a file.

        Columns named `undirected`, `source_type` and `target_type` hold those settings for each edge.
        """
        if not _frames.is_frame(frame):
            raise TypeError(f"frame must be a DataFrame or a dict of columns, not {type(frame).__name__}")
        header = _frames.Header(frame, "graph", "frame")
        chosen = {"source": source, "target": target, "probability": probability, "label": label}
        for role, name in chosen.items():
            if name is not None and name not in list(frame):
                raise InputError(f"{role}: frame has no column {name!r}, only {list(frame)}")
        rest = _frames.Header({name: None for name in frame if name not in chosen.values()}, "graph", "frame")
        ends = tuple(role for role in ("source", "target") if chosen[role] is None)
        chosen |= zip(ends, rest.choose(ends), strict=True)
        chosen |= {role: rest.find(role) for role, name in chosen.items() if name is None}
        by_edge = {name: header.named(name) for name in ("undirected", "source_type", "target_type")}
        unused = header.unused([*chosen.values(), *by_edge.values()])
        if unused and (lacking := [role for role, name in chosen.items() if name is None]):
            warn(f"frame has no {' and no '.join(lacking)}, and {unused} are ignored; name or drop those columns")
        usual = {"probability": 1.0, "label": "edge"}
        columns = [
            (role, usual[role]) if name is None else (f"frame[{name!r}]", frame[name]) for role, name in chosen.items()
        ]
        present = {name: frame[own] for name, own in by_edge.items() if own is not None and name not in settings}
        parts = [
            cls._build(some, cast(Building, {**settings, **alike})) for alike, some in _frames.groups(present, columns)
        ]
        return parts[0].union(*parts[1:], duplicates=settings.get("duplicates", "error")) if parts[1:] else parts[0]

    @classmethod
    def from_scipy(cls, matrix: Any, label: str = "edge", **settings: Unpack[Building]) -> Self:
        """An edge from each stored entry's row to its column, with the entry as its probability."""
        if not hasattr(matrix, "tocoo") or matrix.ndim != 2:
            raise TypeError(f"matrix must be a SciPy sparse matrix, not {type(matrix).__name__}")
        rows, columns = matrix.shape
        if rows != columns and settings.get("source_type") == settings.get("target_type"):
            raise InputError("matrix is not square; tell its rows from its columns with source_type= and target_type=")
        entries = matrix.tocoo(copy=True)
        entries.sum_duplicates()
        if settings.get("undirected") and settings.get("source_type") == settings.get("target_type"):
            entries = _without_mirror_images(entries)
        arrays = [
            ("matrix", entries.row),
            ("matrix", entries.col),
            ("matrix", entries.data),
            ("label", text(label, "label")),
        ]
        return cls._build(arrays, settings, (np.arange(rows), np.arange(columns)))

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        probability: str | None = "probability",
        label: str | None = "label",
        duplicates: Duplicates = "error",
        **settings: Unpack[Running],
    ) -> Self:
        """`probability` and `label` name attributes of the edges. With None, or if no edge has one: 1 and "edge"."""
        check_names(settings, Running)
        if not hasattr(graph, "is_directed"):
            raise TypeError(f"graph must be a NetworkX graph, not {type(graph).__name__}")
        nodes = np.fromiter(graph, object, len(graph))
        _columns.names(nodes, "graph")
        if len(set(map(str, nodes))) != len(nodes):
            raise InputError("graph has a number and a string that are the same name")
        sources, targets, attributes = zip(*graph.edges(data=True), strict=True) if graph.edges else ((), (), ())
        present = set().union(*attributes)
        columns: list[tuple[str, Any]] = [("graph", sources), ("graph", targets)]
        for role, name, usual in (("probability", probability, 1.0), ("label", label, "edge")):
            if name not in (*present, role, None) and attributes:
                raise InputError(f"{role}: no edge of graph has the attribute {name!r}")
            columns.append((f"graph's {name!r}", [edge.get(name) for edge in attributes] if name in present else usual))
        if probability not in (*present, None) and (unused := sorted(map(str, present - {label}))):
            warn(f"every edge is certain, and {unused} are ignored; give probability= an attribute, or None")
        building = cast(Building, {**settings, "undirected": not graph.is_directed(), "duplicates": duplicates})
        built = cls._build(columns, building, (nodes,))
        if duplicates == "error" and built.edge_count < len(sources):
            warn("graph's parallel edges are merged; if each is a chance of its own, give duplicates='independent'")
        return built

    @classmethod
    def _build(cls, columns: list[tuple[str, Any]], settings: Building, nodes: tuple[Column, ...] = ()) -> Self:
        """The columns are the sources, targets, probabilities and labels, each after its name for messages."""
        with running("building", settings, Building) as control:
            types = [
                text("" if settings.get(end) is None else settings.get(end), end)
                for end in ("source_type", "target_type")
            ]
            sources, targets = (_columns.names(values, name) for name, values in columns[:2])
            (chances_name, chances), (labels_name, labels) = columns[2:]
            native = _core.Graph.from_columns(
                (sources, types[0]),
                (targets, types[1]),
                _columns.labels(labels, labels_name, len(sources)),
                _columns.probabilities(chances, chances_name, len(sources)),
                [(_columns.names(some, "nodes"), kind) for some, kind in zip(nodes, types, strict=False)],
                fill(_core.ReadOptions(), settings),
                control,
            )
        return cls._wrap(native)

    def union(self, *others: "Graph", duplicates: Duplicates = "error") -> Self:
        """A graph of the nodes and edges of all."""
        graphs = [self._native, *(native_graph(other, "others") for other in others)]
        with running("joining", {}, Running) as control:
            return self._wrap(_core.Graph.join(graphs, fill(_core.ReadOptions(), {"duplicates": duplicates}), control))

    def save(self, file: File) -> None:
        """Writes a packed graph, as `probpath pack` does."""
        self._native.save(path(file, "file"))

    @property
    def node_count(self) -> int:
        return int(self._native.node_count)

    @property
    def edge_count(self) -> int:
        return int(self._native.edge_count)

    @property
    def labels(self) -> list[str]:
        return list(self._native.labels)

    @property
    def probabilities(self) -> Floats:
        """In the order of the edges. The array is read-only: assign a new one to change them."""
        view: Floats = self._native.probabilities()
        return view

    @probabilities.setter
    def probabilities(self, values: float | Column) -> None:
        self._native = self.with_probabilities(values)._native

    def with_probabilities(self, probabilities: float | Column) -> Self:
        """A graph that shares this one's nodes and edges."""
        checked = _columns.probabilities(probabilities, "probabilities", self.edge_count)
        return self._wrap(self._native.with_probabilities(checked))

    def nodes(self) -> dict[str, NDArray[Any]]:
        """The columns `node` and `type`."""
        return {
            name: np.array(values, object) for name, values in zip(("node", "type"), self._native.nodes(), strict=True)
        }

    def edges(self) -> dict[str, NDArray[Any]]:
        """Columns in the order of the edges, ready for `pandas.DataFrame`."""
        sources, targets, layers = self._native.edges()
        names, types = self.nodes().values()
        lengths = np.array([length for *_, length in layers], np.int64)
        return {
            "source": names[sources],
            "label": np.array([label for label, *_ in layers], object).repeat(lengths),
            "target": names[targets],
            "probability": self.probabilities.copy(),
            "undirected": np.array([undirected for _, undirected, _ in layers], bool).repeat(lengths),
            "source_type": types[sources],
            "target_type": types[targets],
        }

    def find_edges(self, pairs: Table, labels: str | Column = "edge", **settings: Unpack[Typing]) -> NDArray[np.int64]:
        """The place of each pair's edge in the order of the edges. It is an error if there is none."""
        with running("finding", settings, Typing) as control:
            ends = _inputs.pairs(self._native, pairs, control, settings)
            places: NDArray[np.int64] = self._native.find_edges(
                ends, _columns.labels(labels, "labels", len(ends)), control
            )
        if (places < 0).any():
            raise InputError(f"pairs: the graph has no edge for row {places.argmin()}; its labels are {self.labels}")
        return places

    def __repr__(self) -> str:
        return f"<probpath.Graph of {self.node_count:,} nodes and {self.edge_count:,} edges labelled {self.labels}>"

    @staticmethod
    def _open(path: str) -> Any:
        return Graph(path)._native


def _without_mirror_images(entries: Any) -> Any:
    """A symmetric matrix lists each undirected edge twice."""
    if (entries != entries.T).nnz != 0:
        return entries
    upper = entries.row <= entries.col
    return type(entries)((entries.data[upper], (entries.row[upper], entries.col[upper])), shape=entries.shape)


def native_graph(graph: object, argument: str = "graph") -> Any:
    if not isinstance(graph, Graph):
        raise TypeError(f"{argument} must be a probpath.Graph, not {type(graph).__name__}")
    return graph._native
