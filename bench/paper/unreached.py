"""Test links that no path reaches. probpath gives them the commonest class; the paper does not say what it gives."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peers.harness import Floats

from .classification import Models
from .runs import Runs


@dataclass(frozen=True)
class Unreached:
    """A value a fold."""

    share: Floats
    mae_if_highest: Floats  # Of all the test links, if these are given the highest class.


def answer(row: dict[str, str]) -> list[str]:
    return [value for column, value in row.items() if column not in ("source", "target")]


def reached_links(runs: Runs, model: Path, test: Path) -> Path:
    """A file of the test links whose answer is not that for two strangers."""
    without_path = answer(runs.predict(model, "--from", "a stranger", "--to", "a stranger")[0])
    predictions = runs.predict(model, "--pairs", test)
    lines = test.read_text().splitlines(keepends=True)
    header_size = len(lines) - len(predictions)
    kept = [line for line, row in zip(lines[header_size:], predictions, strict=True) if answer(row) != without_path]
    path = model.with_suffix(".reached")
    path.write_text("".join(lines[:header_size] + kept))
    return path


def measure_fold(runs: Runs, model: Path, test: Path) -> tuple[float, float]:
    def by_class(links: Path) -> dict[float, dict[str, str]]:
        return {
            float(row["class"]): row
            for row in runs.evaluate(model, links, "--optimize", "accuracy", "--table", "classes")
        }

    every, reached = by_class(test), by_class(reached_links(runs, model, test))
    unreached = {value: int(row["links"]) for value, row in every.items()}
    error = 0.0
    for value, row in reached.items():
        if links := int(row["links"]):
            unreached[value] -= links
            error += links * float(row["mae"])
    error += sum(links * (max(every) - value) for value, links in unreached.items())
    total = sum(int(row["links"]) for row in every.values())
    return sum(unreached.values()) / total, error / total


def measure_unreached(models: Models) -> Unreached:
    folds = zip(models.files, models.data.folds, strict=True)
    return Unreached(*np.transpose([measure_fold(models.runs, model, fold.test) for model, fold in folds]))
