"""Rating prediction against Surprise's SVD++ and KNNBaseline."""

import csv
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from surprise import Dataset, KNNBaseline, Reader, SVDpp
from surprise.model_selection import PredefinedKFold

from . import datasets
from .harness import Check, Comparison, Floats, Harness, rows_of

PRINTED_PRECISION = 1e-6
MOST_LEARNED_MAE = 0.710


def predict_by_svdpp(train: Path, test: Path, epochs: int) -> Floats:
    folds = Dataset.load_from_folds([(train, test)], Reader("ml-100k"))
    trainset, testset = next(PredefinedKFold().split(folds))
    model = SVDpp(n_epochs=epochs, cache_ratings=True, random_state=0).fit(trainset)
    return np.array([prediction.est for prediction in model.test(testset)])


def learn_fold(harness: Harness, train: Path, test: Path, *flags: str) -> tuple[float, float]:
    """The seconds to learn and evaluate, and the MAE."""
    model = harness.scratch / "learned.model"
    job = ("learn", train, "--bipartite", "--pattern", "$class sim_target{1,2}", "--optimize", "mae")
    learn_seconds, _ = harness.run(*job, *flags, "--device", "cpu", "-o", model)
    evaluate_seconds, scores = harness.evaluate(model, test)
    return learn_seconds + evaluate_seconds, scores["mae"]


def compare_learning(harness: Harness, data: Path, peer_seconds: float) -> Comparison:
    folds, flags = ((2,), ("--epochs", "1")) if harness.quick else (datasets.MOVIELENS_FOLDS, ())
    before = [learn_fold(harness, *datasets.movielens(data, fold), "--epochs", "0")[1] for fold in folds]
    runs = {fold: learn_fold(harness, *datasets.movielens(data, fold), *flags) for fold in folds}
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
        note=f"folds: {len(folds)}",
        details={"mae_before": before, "mae_after": after},
    )


def read_ratings(path: Path, header: bool) -> list[tuple[str, str, float, None]]:
    with path.open(newline="") as file:
        return [(row[0], row[1], float(row[2]), None) for row in list(csv.reader(file))[int(header) :]]


def compare_ratings(harness: Harness, name: str, ratings: Path, flags: tuple[str, ...]) -> Comparison:
    """On the first of five folds. The peer's time is that of SVD++."""
    train, test = harness.split(ratings, 5)[0]
    model = harness.scratch / "ratings.model"
    train_seconds, _ = harness.run("train", train, *flags, "--optimize", "mae", "--device", "cpu", "-o", model)
    evaluate_seconds, scores = harness.evaluate(model, test)

    header = not train.read_text()[0].isdigit()
    known, wanted = read_ratings(train, header), read_ratings(test, header)
    classes = np.unique([row[2] for row in known])
    truth = np.array([row[2] for row in wanted])
    trainset = Dataset(Reader(rating_scale=(classes[0], classes[-1]))).construct_trainset(known)
    by_targets = {"name": "pearson_baseline", "user_based": False}
    peers = {
        "SVD++": SVDpp(n_epochs=1 if harness.quick else SVDpp().n_epochs, cache_ratings=True, random_state=0),
        "KNNBaseline": KNNBaseline(verbose=False),
        "KNNBaseline by targets": KNNBaseline(sim_options=by_targets, verbose=False),
    }
    seconds, mae = {}, {}
    for peer_name in list(peers):
        start = time.perf_counter()
        predictions = peers.pop(peer_name).fit(trainset).test([row[:3] for row in wanted])  # Frees its matrices.
        seconds[peer_name] = time.perf_counter() - start
        raw = np.array([prediction.est for prediction in predictions])
        rounded = classes[np.abs(raw[:, None] - classes).argmin(axis=1)]
        mae[peer_name] = [float(np.abs(values - truth).mean()) for values in (raw, rounded)]
    theirs = ", ".join(f"{peer_name} {raw:.4f} (rounded {rounded:.4f})" for peer_name, (raw, rounded) in mae.items())
    return Comparison(
        peer="surprise",
        case=f"{name} fold 1",
        probpath_seconds=train_seconds + evaluate_seconds,
        peer_seconds=seconds["SVD++"],
        scaled=False,
        check=Check(scores["mae"] < min(map(min, mae.values())), f"MAE {scores['mae']:.4f}, {theirs}"),
        note=f"{len(wanted):,} ratings",
        details={"mae": scores["mae"], "peer_mae_raw_and_rounded": mae, "peer_seconds": seconds},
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
    for name, (ratings, flags) in datasets.other_ratings(harness.data).items():
        yield compare_ratings(harness, name, ratings, flags)
    yield compare_learning(harness, harness.data, peer_seconds)
