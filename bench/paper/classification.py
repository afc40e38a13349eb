"""Logistic regression on path probabilities, and the two random baselines: the paper's section 5.2."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peers.harness import Floats

from .runs import Argument, Runs
from .setting import PATTERNS, DataSet

STARS = 5


@dataclass(frozen=True)
class Errors:
    """A row a fold and a column a class: the test links of the class, and their mean absolute error."""

    links: Floats
    by_class: Floats

    def score(self, metric: str) -> Floats:
        """Each fold's mae or macro_mae. A class with no test links has no part in either."""
        weights = {"mae": self.links, "macro_mae": np.sign(self.links)}[metric]
        return np.average(np.nan_to_num(self.by_class), axis=1, weights=weights)


@dataclass(frozen=True)
class Models:
    """A model for each fold."""

    runs: Runs
    data: DataSet
    files: list[Path]

    def errors(self, rule: str = "macro_mae") -> Errors:
        tables = [
            self.runs.evaluate(model, fold.test, "--optimize", rule, "--table", "classes")
            for model, fold in zip(self.files, self.data.folds, strict=True)
        ]
        columns = (np.array([[float(row[name]) for row in rows] for rows in tables]) for name in ("links", "mae"))
        return Errors(*columns)


def train(runs: Runs, data: DataSet, *flags: Argument) -> Models:
    return Models(runs, data, [runs.train(fold.train, *data.reading, *flags) for fold in data.folds])


def train_with_set(runs: Runs, data: DataSet, pattern_set: str, *flags: Argument) -> Models:
    return train(runs, data, *data.similarities(), "--patterns", PATTERNS / f"{pattern_set}.patterns", *flags)


def train_as_in_paper(runs: Runs, data: DataSet, pattern_set: str, *flags: Argument) -> Models:
    """The paper gives no cost; 1 is LIBLINEAR's default."""
    return train_with_set(runs, data, pattern_set, "--method", "paper", "--cost", 1, *flags)


def count_ratings(path: Path) -> Floats:
    return np.bincount(np.loadtxt(path, usecols=2, dtype=int) - 1, minlength=STARS).astype(np.float64)


def random_guesses(data: DataSet) -> dict[str, Errors]:
    """The expected errors of guessing stars uniformly (U), and in the shares of the training ratings (C)."""
    trained = np.array([count_ratings(fold.train) for fold in data.folds])
    tested = np.array([count_ratings(fold.test) for fold in data.folds])
    stars = np.arange(STARS)
    distances = np.abs(stars[:, None] - stars)
    return {
        name: Errors(tested, odds / odds.sum(axis=1, keepdims=True) @ distances)
        for name, odds in {"U": np.ones_like(trained), "C": trained}.items()
    }
