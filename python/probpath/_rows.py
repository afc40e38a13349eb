"""Carries numbers between a graph's edges and the rows that it was built from. Several rows may be one edge."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import Floats
from ._errors import InputError
from ._settings import Duplicates


@dataclass(frozen=True)
class GivenRows:
    edges: NDArray[np.int64]  # Each row's edge. Every edge has a row.
    probabilities: Floats
    duplicates: Duplicates

    def merged(self) -> Floats:
        """Each edge's probability, to the last bit as the library merges repeats."""
        edges, chances = self.edges, self.probabilities
        if self.duplicates == "independent":
            return self._any_of_independent()
        if self.duplicates == "last":
            return chances[self._last_rows()]
        greatest = self._greatest(chances)
        if self.duplicates == "error" and (differs := chances != greatest[edges]).any():
            rows = np.flatnonzero(edges == edges[differs.argmax()])[:10].tolist()
            raise InputError(
                f"probabilities: the rows {rows} are one edge, but differ; make them equal, or build the graph with "
                "`duplicates='independent'`, max or last"
            )
        return greatest

    def slopes(self) -> Floats:
        """For each row, the derivative of its edge's probability by its own."""
        if self.duplicates != "independent":
            deciding = self._deciding()
            shares: Floats = deciding / self._sum(deciding)
            return shares
        # The chance that all the edge's other rows fail. A certain row has no logarithm, so those are counted apart.
        certain = self.probabilities == 1
        logs = np.log1p(-np.where(certain, 0, self.probabilities))
        return np.where(self._sum(certain) > certain, 0, np.exp(self._sum(logs) - logs))

    def matching(self, edge_probabilities: Floats) -> Floats:
        """Probabilities for the rows that merge into these. The rows of an edge that has not changed keep theirs."""
        wanted, given = edge_probabilities[self.edges], self.probabilities
        if self.duplicates == "independent":
            # Each row keeps its share of the edge's -log(1 - p).
            weights = -np.log1p(-given.clip(1e-200, 1 - 1e-16))
            shares = weights / self._sum(weights)
            with np.errstate(divide="ignore"):
                changed = np.where(shares == 1, wanted, -np.expm1(shares * np.log1p(-wanted)))
        else:
            changed = np.where(self._deciding(), wanted, given if self.duplicates == "last" else given.clip(0, wanted))
        return np.where(wanted == self.merged()[self.edges], given, changed)

    def _deciding(self) -> NDArray[np.bool_]:
        """The rows that give their edge its probability, unless repeats are independent."""
        values = np.arange(len(self.edges)) if self.duplicates == "last" else self.probabilities
        deciding: NDArray[np.bool_] = values == self._greatest(values)[self.edges]
        return deciding

    def _last_rows(self) -> NDArray[np.int64]:
        return self._greatest(np.arange(len(self.edges)))

    def _greatest(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each edge, over its rows."""
        greatest = np.zeros(self.edges.max(initial=-1) + 1, values.dtype)
        np.maximum.at(greatest, self.edges, values)
        return greatest

    def _sum(self, values: NDArray[Any]) -> Floats:
        """For each row, over all the rows of its edge."""
        return np.bincount(self.edges, values).astype(np.float64)[self.edges]

    def _any_of_independent(self) -> Floats:
        """Takes in the likeliest row of every edge, then the second of those that have one, and so on."""
        chances = self.probabilities[np.lexsort((-self.probabilities, self.edges))]
        counts = np.bincount(self.edges)
        starts, merged, edges = counts.cumsum() - counts, np.zeros(len(counts)), np.arange(len(counts))
        for nth in range(counts.max(initial=0)):
            edges = edges[counts[edges] > nth]
            merged[edges] += (1 - merged[edges]) * chances[starts[edges] + nth]
        return merged.clip(0, 1)
