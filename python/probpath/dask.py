"""Jobs over partitions of pairs on a Dask cluster. A pair's answer depends on neither its partition nor its worker."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, Self, TypeVar, Unpack
from uuid import uuid4

import dask
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
from distributed import Client, WorkerPlugin, get_worker

from . import _core, _frames, _gradients, _inputs, _queries
from ._classifier import Classifier
from ._columns import Floats, Table
from ._errors import InputError, InputWarning, warning_to
from ._graph import Graph
from ._inputs import Patterns
from ._running import running
from ._settings import Pivoting, Querying, Running, check_names, fill

__all__ = ["SharedClassifier", "SharedGraph"]

_Value = TypeVar("_Value", Graph, Classifier)
_PAIRS_IN_PARTITION = 1_000_000
_PARTS_IN_SUM = 8


class _Holder(WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands a plugin to each worker once, also to one that joins later or is restarted."""

    def __init__(self, value: object) -> None:
        self.value = value


class _Shared(Generic[_Value]):
    def __init__(self, client: Client, value: _Value, kind: type, argument: str) -> None:
        if not isinstance(client, Client):
            raise TypeError(f"client must be a distributed.Client, not {type(client).__name__}")
        if not isinstance(value, kind):
            raise TypeError(f"{argument} must be a probpath.{kind.__name__}, not {type(value).__name__}")
        self._client = client
        self._value: _Value = value.__copy__()
        self._name = f"probpath-{uuid4().hex}"
        self._is_open = True
        client.register_plugin(_Holder(self._value), name=self._name)

    def close(self) -> None:
        """Frees the workers' copies. Frames that have not been computed can no longer be."""
        if self._is_open:
            self._is_open = False
            self._client.unregister_worker_plugin(self._name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _rehearse(self, work: Callable[..., Any], frame: dd.DataFrame, arguments: Sequence[Any]) -> Any:
        """Runs the work on no rows, on the client's CPU, so that a wrong argument fails before any task is sent."""
        return work(self._value, frame._meta, *arguments[:-1], {**arguments[-1], "device": "cpu"})

    def _map(self, work: Callable[..., pd.DataFrame], pairs: Table, *arguments: object) -> dd.DataFrame:
        frame = _partitioned(pairs)
        columns = self._rehearse(work, frame, arguments)
        return frame.map_partitions(_on_worker, self._name, work, arguments, meta=columns, enforce_metadata=False)


class SharedGraph(_Shared[Graph]):
    """A graph that each worker of a cluster holds until `close`, or the end of a `with` block.

    `pairs` is a Dask or pandas frame with the columns `source` and `target`, or with just two.
    """

    def __init__(self, client: Client, graph: Graph) -> None:
        super().__init__(client, graph, Graph, "graph")

    def features(self, patterns: Patterns, pairs: Table, **settings: Unpack[Querying]) -> dd.DataFrame:
        """A lazy frame: the columns of `pairs`, and one for each pattern."""
        return self._map(_features, pairs, patterns, _for_a_task(settings, Querying))

    def gradient(self, pattern: str, pairs: Table, weights: str | None = None, **settings: Unpack[Pivoting]) -> Floats:
        """As `probpath.gradient`, summed over all partitions. `weights` names a column, by default `weight`."""
        frame, for_a_task = _partitioned(pairs), _for_a_task(settings, Pivoting)
        if weights is not None and (not isinstance(weights, str) or weights not in frame.columns):
            raise InputError(f"weights must name one of the columns {list(frame.columns)}")
        if weights is None and (place := _frames.find(frame.columns, "weight", "weights")) is not None:
            weights = frame.columns[place]
        if weights is not None and not pd.api.types.is_numeric_dtype(frame._meta[weights]):
            raise TypeError(f"weights must hold numbers, not {frame._meta[weights].dtype}")
        self._rehearse(_partial_sums, frame, (pattern, weights, 1, for_a_task))
        # Weights are rounded on the scale of the largest, which all partitions must agree on.
        largest = 1 if weights is None else self._client.compute(frame[weights].astype(float).abs().max()).result()
        arguments = pattern, weights, largest if math.isfinite(largest) else 1, for_a_task
        sums = [dask.delayed(_on_worker)(part, self._name, _partial_sums, arguments) for part in frame.to_delayed()]
        while len(sums) > 1:
            sums = [dask.delayed(_merge)(sums[at : at + _PARTS_IN_SUM]) for at in range(0, len(sums), _PARTS_IN_SUM)]
        total = self._client.compute(sums[0]).result()
        derivatives: Floats = _core.to_derivatives(total, self._value._native, fill(_core.QueryOptions(), settings))
        return derivatives


class SharedClassifier(_Shared[Classifier]):
    """A model that each worker holds, in the same way."""

    def __init__(self, client: Client, classifier: Classifier) -> None:
        super().__init__(client, classifier, Classifier, "classifier")

    def predict(self, pairs: Table, **settings: Unpack[Running]) -> dd.DataFrame:
        """A lazy frame: the columns of `pairs`, `predicted`, and `p_CLASS` with the probability of each class."""
        return self._map(_predictions, pairs, _for_a_task(settings, Running))


def _partitioned(pairs: Table) -> dd.DataFrame:
    if isinstance(pairs, pd.DataFrame):
        # Dask would turn the 7.0 of a column of objects into "7.0", which is another node.
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_pandas(pairs, chunksize=_PAIRS_IN_PARTITION, sort=False)
    if not isinstance(pairs, dd.DataFrame):
        raise TypeError(f"pairs must be a Dask or pandas DataFrame, not {type(pairs).__name__}")
    return pairs


def _for_a_task(settings: Mapping[str, object], kind: type) -> Any:
    check_names(settings, kind)
    # Dask already runs a task on each of a worker's threads.
    return {"threads": 1, "progress": False, **settings}


def _on_worker(part: pd.DataFrame, name: str, work: Callable[..., Any], arguments: Sequence[object]) -> Any:
    try:
        holder = get_worker().plugins[name]
    except (KeyError, ValueError):
        raise InputError("the shared graph or model is gone; compute on its client, and before it is closed") from None
    # Warnings reach the client this way.
    with warning_to(partial(distributed.warn, category=InputWarning)):
        return work(holder.value, part, *arguments)


def _beside(part: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    names = [*part.columns, *added.columns]
    if repeated := [name for at, name in enumerate(names) if name in names[:at]]:
        raise InputError(f"pairs: the result would have two columns named {repeated[0]!r}")
    return pd.concat([part, added], axis=1)


def _features(graph: Graph, part: pd.DataFrame, patterns: Patterns, settings: Querying) -> pd.DataFrame:
    names = [pattern.name for pattern in _inputs.patterns(patterns)]
    return _beside(part, pd.DataFrame(_queries.features(graph, patterns, part, **settings), part.index, names))


def _predictions(classifier: Classifier, part: pd.DataFrame, settings: Running) -> pd.DataFrame:
    places, probabilities = classifier._predict(part, settings)
    added = pd.DataFrame(probabilities, part.index, [f"p_{name}" for name in classifier._native.classes])
    classes = classifier.classes
    added.insert(0, "predicted", pd.array(classes[places], "string" if classes.dtype == object else classes.dtype))
    return _beside(part, added)


def _partial_sums(
    graph: Graph, part: pd.DataFrame, pattern: str, weights: str | None, largest: float, settings: Pivoting
) -> Any:
    pairs, column = (part, None) if weights is None else (part.drop(columns=weights), part[weights])
    with running("differentiating", settings, Pivoting) as control:
        try:
            job = _gradients.gradient_job(graph, pattern, pairs, column, settings, control)
        except InputError as error:
            if "table option" not in str(error):
                raise
            cause = str(error).rpartition(";")[0]
            raise InputError(f"{cause}; name the weights with weights=, and drop the columns of no use") from None
        return _core.partial_sums(*job, float(largest), control)


def _merge(parts: Sequence[Any]) -> Any:
    return _core.merge_sums(np.concatenate(parts))
