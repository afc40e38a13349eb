"""The generator of the paper's section 6.1: linked objects with a class and three binary attributes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

MEAN_DEGREE = 4


@dataclass(frozen=True)
class Setting:
    nodes: int = 2000
    autocorrelation: float = 0.5  # The chance that a link joins two objects of one class.
    signals: tuple[float, float, float] = (0.72, 0.72, 0.8)  # The chance that an attribute's own draw is the class.
    correlation: float = 0.9  # The chance that x2 is a copy of x1, in place of its own draw.
    chained: float = 0  # The same for x3 and x2.
    classes: int = 2


@dataclass(frozen=True)
class World:
    classes: Integers
    attributes: Integers  # A row an object.
    links: Integers  # A row a link, each once, and none from an object to itself.

    def rows(self, unknown: Mask) -> Iterator[tuple[object, ...]]:
        shown = np.where(unknown, "", self.classes.astype(str)).tolist()
        cells = zip(range(len(shown)), *self.attributes.T.tolist(), shown, strict=True)
        return chain([("id", "x1", "x2", "x3", "class")], cells)


def generate(setting: Setting, random: np.random.Generator) -> World:
    count = setting.nodes
    classes = random.permutation(count) % setting.classes

    def blur(values: Integers, chance: float) -> Integers:
        others = (values + random.integers(1, setting.classes, len(values))) % setting.classes
        return np.where(random.random(len(values)) < chance, values, others)

    x1, x2, x3 = (blur(classes, signal) for signal in setting.signals)
    x2 = np.where(random.random(count) < setting.correlation, x1, x2)
    x3 = np.where(random.random(count) < setting.chained, x2, x3)

    degrees = np.maximum(1, np.rint(random.normal(MEAN_DEGREE / 2, 0.5, count))).astype(np.int64)
    sources = np.repeat(np.arange(count), degrees)
    wanted = blur(classes[sources], setting.autocorrelation)
    sizes = np.bincount(classes)
    targets = np.argsort(classes, kind="stable")[(np.cumsum(sizes) - sizes)[wanted] + random.integers(sizes[wanted])]
    keys = np.unique((np.minimum(sources, targets) * count + np.maximum(sources, targets))[sources != targets])
    return World(classes, np.column_stack([x1, x2, x3]), np.column_stack(np.divmod(keys, count)))
