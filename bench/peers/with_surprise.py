"""Rating prediction on one MovieLens fold, against Surprise's SVD++."""

import csv
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from surprise import Dataset, Reader, SVDpp
from surprise.model_selection import PredefinedKFold

from . import datasets
from .harness import Check, Comparison, Floats, Harness

PRINTED_PRECISION = 1e-6


def predict_by_svdpp(train: Path, test: Path, epochs: int) -> Floats:
    folds = Dataset.load_from_folds([(train, test)], Reader("ml-100k"))
    trainset, testset = next(PredefinedKFold().split(folds))
    model = SVDpp(n_epochs=epochs, cache_ratings=True, random_state=0).fit(trainset)
    return np.array([prediction.est for prediction in model.test(testset)])


def rows_of(table: str) -> Iterator[dict[str, str]]:
    return csv.DictReader(table.splitlines(), delimiter="\t")


def compare(harness: Harness) -> Iterator[Comparison]:
    if not harness.data:
        return
    train, test = datasets.movielens(harness.data)
    model = harness.scratch / "films.model"
    train_seconds, _ = harness.run("train", train, "--bipartite", "--optimize", "mae", "--device", "cpu", "-o", model)
    evaluate_seconds, scores = harness.run("evaluate", model, test, "--device", "cpu")
    reported = next(float(row["value"]) for row in rows_of(scores) if row["metric"] == "mae")

    epochs = 1 if harness.quick else SVDpp().n_epochs
    start = time.perf_counter()
    theirs = predict_by_svdpp(train, test, epochs)
    peer_seconds = time.perf_counter() - start

    _, table = harness.run("predict", model, "--pairs", test)
    predictions = {
        "probpath": np.array([float(row["class"]) for row in rows_of(table)]),
        "svdpp": theirs,
        "svdpp_rounded": theirs.round(),
        "median": np.full_like(theirs, np.median(np.loadtxt(train, usecols=2))),
    }
    truth = np.loadtxt(test, usecols=2)
    mae = {name: float(np.abs(stars - truth).mean()) for name, stars in predictions.items()}
    yield Comparison(
        peer="surprise",
        case="ml-100k fold 2",
        probpath_seconds=train_seconds + evaluate_seconds,
        peer_seconds=peer_seconds,
        scaled=False,
        check=Check(
            abs(reported - mae["probpath"]) <= PRINTED_PRECISION and max(reported, mae["svdpp"]) < mae["median"],
            f"MAE {reported:.4f} (recomputed {mae['probpath']:.4f}), SVD++ {mae['svdpp']:.4f}, "
            f"rounded {mae['svdpp_rounded']:.4f}, the median {mae['median']:.4f}",
        ),
        note=f"SVD++ epochs: {epochs}",
        details={"train_seconds": train_seconds, "evaluate_seconds": evaluate_seconds, "mae": mae},
    )
