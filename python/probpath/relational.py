"""Fills in unknown attributes of nodes and links from those of their neighbours."""

import copy
import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _columns, _core, _frames
from ._columns import Floats, Table
from ._display import brief
from ._graph import Graph, native_graph
from ._results import Columns, named
from ._running import running
from ._settings import File, Running, check_names, fill, path, text, texts
from ._stored import Stored

__all__ = ["Data", "Inference", "Network", "classify"]


class _Seeding(TypedDict, total=False):
    seed: int


class _Training(Running, _Seeding, total=False):
    neighbours: Sequence[str]
    model: Literal["auto", "rbc", "rbc2", "rpt", "logistic"]
    cover: Literal["exact", "greedy", "paper"]
    bins: int
    attribute_bins: int
    max_classes: int
    worlds: int


class _Inferring(Running, _Seeding, total=False):
    burn_in: int
    sweeps: int
    chains: int


class _Classifying(_Training, _Inferring, total=False):
    pass


class Data:
    """Tables of nodes or links with their attributes, and the graph between them.

    A table is a file, a frame, or a tuple of a frame and table options such as "from=paper". A DataFrame's ids
    are its index if that has a name, and otherwise its first column. `words` are tables of (node, word[, count]).
    """

    def __init__(
        self, *tables: Table, graph: Graph | None = None, words: Sequence[Table] = (), **settings: Unpack[Running]
    ) -> None:
        if not tables:
            raise TypeError("Data needs one or more tables")
        check_names(settings, Running)
        if graph is not None:
            native_graph(graph)
        several = words if isinstance(words, list | tuple) and not _frames.has_options(words) else [words]
        self._tables = [_snapshot(table, "nodes" if at == 0 else f"tables[{at}]") for at, table in enumerate(tables)]
        self._words = [_snapshot(table, f"words[{at}]") for at, table in enumerate(several)]
        self._graph, self._settings = copy.copy(graph), settings
        self._native: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_native": None}

    def _read(self, expected_columns: list[str]) -> Any:
        """Reads the tables on first use. By then a model can name its columns, which helps to find their headers."""
        if self._native is not None:
            return self._native
        with running("reading", self._settings, Running) as control:
            tables, words = ([_native(*table) for table in some] for some in (self._tables, self._words))
            graph = None if self._graph is None else native_graph(self._graph)
            self._native = _core.Data.read(tables, words, graph, expected_columns, control)
        return self._native


def _snapshot(table: Table, argument: str) -> tuple[str, Table, str]:
    """The table's name, a copy of it if it is a frame, and its table options."""
    if _columns.is_file(table):
        return path(table, argument), None, ""
    frame, options = table if _frames.has_options(table) else (table, "")
    if not _frames.is_frame(frame):
        raise TypeError(f"{argument} must be a file's name or a DataFrame, not {type(frame).__name__}")
    has_ids_in_index = hasattr(frame, "iloc") and any(frame.index.names)
    return argument, frame.reset_index(allow_duplicates=True) if has_ids_in_index else copy.deepcopy(frame), options


def _native(name: str, frame: Table, options: str) -> Any:
    if isinstance(frame, bytes):  # Pickles of release 0.1.0 hold a frame as CSV.
        header, *rows = csv.reader(io.StringIO(frame.decode(), newline=""))
        frame = dict(zip(header, zip(*rows, strict=True), strict=True))
    return _core.Table.of_file(name) if frame is None else _frames.of_frame(frame, name, options)


@dataclass(frozen=True, repr=False)
class Inference(Columns):
    """One attribute in the rows that lack it, in the order of the tables. Ids and classes are strings.

    Its columns are the command's: `node`, or `source` and `target`, then `class` and each class's probability.
    """

    ids: NDArray[Any]  # Each row's node, or the source of its link.
    targets: NDArray[Any] | None  # Only for links.
    predicted: NDArray[Any]
    classes: NDArray[Any]
    probabilities: Floats  # A column for each of the classes.
    r_hat: float  # 1 if the chains agree; above 1.1 they have not mixed.

    def __post_init__(self) -> None:
        ends = [("node", self.ids)] if self.targets is None else [("source", self.ids), ("target", self.targets)]
        self.update(named([*ends, ("class", self.predicted), *zip(self.classes, self.probabilities.T, strict=True)]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """For pickles of release 0.1.0."""
        vars(self).update(fields)
        self.__post_init__()


class Network(Stored):
    """A model of each of some columns, given a row's other columns and those of its neighbours."""

    def __init__(self) -> None:
        raise TypeError("use Network.train or Network.load")

    @classmethod
    def train(cls, data: Data, targets: str | Sequence[str] = (), **settings: Unpack[_Training]) -> Self:
        """`targets` are the columns to model, of which the first is the class; by default, all that can be."""
        with running("training", settings, _Training) as control:
            options = fill(_core.NetworkOptions(), {**settings, "targets": targets})
            return cls._wrap(_core.Network.train(_read(data, "data", options.targets), options, control))

    @classmethod
    def load(cls, file: File) -> Self:
        return cls._wrap(cls._open(path(file, "file")))

    def save(self, file: File) -> None:
        self._native.save(path(file, "file"))

    @property
    def targets(self) -> list[str]:
        return list(self._native.targets)

    def predict(self, data: Data, target: str = "", **settings: Unpack[_Inferring]) -> Inference:
        """Infers the unknown cells of one target, by default the first."""
        with running("inferring", settings, _Inferring) as control:
            asked = (
                _read(data, "data", self._native.columns),
                text(target, "target"),
                fill(_core.GibbsOptions(), settings),
            )
            ids, targets, names, (places, probabilities), r_hat = self._native.infer(*asked, control)
        classes = np.array(names, object)
        ends = None if targets is None else np.array(targets, object)
        return Inference(np.array(ids, object), ends, classes[places], classes, probabilities, r_hat)

    def evaluate(
        self, data: Data, truth: Data | None = None, target: str = "", **settings: Unpack[_Inferring]
    ) -> dict[str, float]:
        """Scores `predict` against `truth`. With none, it hides the target's whole column and scores that."""
        with running("scoring", settings, _Inferring) as control:
            columns = self._native.columns
            both = _read(data, "data", columns), None if truth is None else _read(truth, "truth", columns)
            return dict(
                self._native.evaluate(*both, text(target, "target"), fill(_core.GibbsOptions(), settings), control)
            )

    def graphviz(self) -> str:
        """What each target depends on, in the DOT language."""
        return str(self._native.graphviz())

    def __repr__(self) -> str:
        return f"<probpath.relational.Network of the targets {brief(self.targets)}>"

    @staticmethod
    def _open(path: str) -> Any:
        return _core.Network.load(path)


def _read(data: object, argument: str, expected_columns: list[str]) -> Any:
    if not isinstance(data, Data):
        raise TypeError(f"{argument} must be a probpath.relational.Data, not {type(data).__name__}")
    return data._read(expected_columns)


def classify(
    nodes: Table,
    target: str,
    *,
    graph: Graph | None = None,
    words: Sequence[Table] = (),
    **settings: Unpack[_Classifying],
) -> Inference:
    """Trains on the rows that have a value in the column `target`, and infers it for the others."""
    check_names(settings, _Classifying)

    def only(kind: type) -> Any:
        return {name: value for name, value in settings.items() if name in kind.__annotations__}

    data = Data(nodes, graph=graph, words=words, **only(Running))
    return Network.train(data, texts(text(target, "target"), "target"), **only(_Training)).predict(
        data, **only(_Inferring)
    )
