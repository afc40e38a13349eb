"""Learning the probabilities of the similarity edges: the paper's section 5.3.1."""

from dataclasses import dataclass

import numpy as np

from peers.harness import Floats

from .classification import Errors, Models
from .runs import Runs
from .setting import DataSet, languages
from .unreached import Unreached, measure_unreached

TWO_STEP_LANGUAGES = ("L3", "L4")


@dataclass(frozen=True)
class Schedule:
    start: str
    epochs: int
    # An example costs as much as the edges on its paths, which are many with two similarity edges in a row. These
    # spare that cost. Their defaults are the paper's settings.
    two_step_batch: int = 1
    two_step_neighbours: int | None = None


def movielens_schedule(full: bool) -> Schedule:
    return Schedule("0.49:0.51", epochs=10, two_step_batch=1 if full else 1000)


def lastfm_schedule(full: bool) -> Schedule:
    return Schedule("0.01:0.1", epochs=1, two_step_neighbours=None if full else 30)


@dataclass(frozen=True)
class Curves:
    """The `--curves` table of each fold. The test links are only scored: nothing is chosen by them."""

    tables: list[list[dict[str, str]]]

    def values(self, metric: str, column: str = "value") -> Floats:
        """A row a fold, and a column a point in time."""
        return np.array([[float(row[column]) for row in rows if row["metric"] == metric] for rows in self.tables])

    def on_test(self, metric: str) -> Floats:
        """A column an epoch, from 0."""
        return self.values(f"validation_{metric}")

    def last(self, metric: str) -> Floats:
        return self.on_test(metric)[:, -1]


@dataclass(frozen=True)
class Outcome:
    learned: Curves
    unlearned: Errors  # On the same graph, with the similarities as probabilities.
    unreached: Unreached  # Likewise.


def learn_as_in_paper(runs: Runs, data: DataSet, schedule: Schedule, language: str) -> Outcome:
    two_steps = language in TWO_STEP_LANGUAGES
    graph = data.similarities(schedule.two_step_neighbours if two_steps else None)
    job = (*data.reading, *graph, "--pattern", languages()[language], "--optimize", "accuracy")
    batch = schedule.two_step_batch if two_steps else 1
    descent = ("--init", schedule.start, "--loss", "squared", "--rate", "0.1", "--batch", batch)
    curves = [
        runs.learning_curves(fold.train, *job, *descent, "--epochs", schedule.epochs, "--validation", fold.test)
        for fold in data.folds
    ]
    unlearned = Models(runs, data, [runs.learn(fold.train, *job, "--epochs", 0) for fold in data.folds])
    return Outcome(Curves(curves), unlearned.errors("accuracy"), measure_unreached(unlearned))


def learn_by_default(runs: Runs, data: DataSet, language: str) -> Models:
    flags = (*data.reading, "--pattern", languages()[language])
    return Models(runs, data, [runs.learn(fold.train, *flags) for fold in data.folds])
