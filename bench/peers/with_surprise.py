"""Rating prediction on MovieLens, against Surprise's SVD++."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from surprise import Dataset, Reader, SVDpp
from surprise.model_selection import PredefinedKFold

from . import datasets
from .harness import Check, Comparison, Floats, Harness, rows_of

PRINTED_PRECISION = 1e-6
MOST_LEARNED_MAE = 0.770


def predict_by_svdpp(train: Path, test: Path, epochs: int) -> Floats:
    folds = Dataset.load_from_folds([(train, test)], Reader("ml-100k"))
    trainset, testset = next(PredefinedKFold().split(folds))
    model = SVDpp(n_epochs=epochs, cache_ratings=True, random_state=0).fit(trainset)
    return np.array([prediction.est for prediction in model.test(testset)])


def learn_fold(harness: Harness, train: Path, test: Path, epochs: int) -> tuple[float, float]:
    """The seconds to learn and evaluate, and the MAE."""
    model = harness.scratch / "learned.model"
    job = ("learn", train, "--bipartite", "--pattern", "$class sim_target{1,2}", "--init", "0.5", "--rate", "0.1")
    learn_seconds, _ = harness.run(*job, "--epochs", str(epochs), "--device", "cpu", "-o", model)
    evaluate_seconds, scores = harness.evaluate(model, test)
    return learn_seconds + evaluate_seconds, scores["mae"]


def compare_learning(harness: Harness, data: Path, peer_seconds: float) -> Comparison:
    folds, epochs = ((2,), 1) if harness.quick else (datasets.MOVIELENS_FOLDS, 10)
    before = [learn_fold(harness, *datasets.movielens(data, fold), epochs=0)[1] for fold in folds]
    runs = {fold: learn_fold(harness, *datasets.movielens(data, fold), epochs=epochs) for fold in folds}
    after = [mae for _, mae in runs.values()]
    return Comparison(
        peer="surprise",
        case="ml-100k fold 2, learn",
        probpath_seconds=runs[2][0],
        peer_seconds=peer_seconds,
        scaled=False,
        check=Check(
            bool(np.all(np.less(after, before)) and (harness.quick or np.mean(after) <= MOST_LEARNED_MAE)),
            f"mean MAE {np.mean(after):.4f}, before learning {np.mean(before):.4f}",
        ),
        note=f"epochs: {epochs}, folds: {len(folds)}",
        details={"mae_before": before, "mae_after": after},
    )


def compare(harness: Harness) -> Iterator[Comparison]:
    if not harness.data:
        return
    train, test = datasets.movielens(harness.data)
    model = harness.scratch / "films.model"
    train_seconds, _ = harness.run("train", train, "--bipartite", "--optimize", "mae", "--device", "cpu", "-o", model)
    evaluate_seconds, scores = harness.evaluate(model, test)
    reported = scores["mae"]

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
    yield compare_learning(harness, harness.data, peer_seconds)
