"""What every experiment needs: a place for its tables, and a way to train and score a network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paper.runs import Argument, Runs, Table
from peers.harness import Floats, rows_of

Flags = tuple[Argument, ...]

ORDERS: dict[str, Flags] = {
    "first order": ("--model", "rbc"),
    "second order": ("--model", "rbc2"),
    "second order, the paper's pairs": ("--model", "rbc2", "--cover", "paper"),
}


@dataclass(frozen=True)
class Trial:
    training: Flags  # The nodes and all that goes with them.
    test: Flags
    truth: Path | Table


@dataclass(frozen=True)
class Scores:
    by_trial: list[dict[str, float]]

    def __getitem__(self, metric: str) -> Floats:
        return np.array([scores[metric] for scores in self.by_trial])


class RelationalRuns(Runs):
    def score(self, trials: Iterable[Trial], training: Flags, inference: Flags = ()) -> Scores:
        by_trial = []
        for trial in trials:
            model = self._make(("relational", "train", *trial.training, *training), "-o", ".model", self._execution())
            job = ("relational", "evaluate", model, *trial.test, "--truth", trial.truth, *inference)
            table = self._make(job, "-o", ".tsv", self._execution()).read_text()
            by_trial.append({row["metric"]: float(row["value"]) for row in rows_of(table)})
        return Scores(by_trial)


@dataclass(frozen=True)
class Job:
    binary: Path
    output: Path
    runs: RelationalRuns

    def write(self, name: str, rows: Iterable[Sequence[object]]) -> Path:
        path = self.output / "tables" / f"{name}.tsv"
        path.parent.mkdir(exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            file.writelines("\t".join(map(str, row)) + "\n" for row in rows)
        return path
