"""Classifying WebKB's pages, one university left out, against logistic regression and the class frequencies."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from . import datasets
from .harness import Check, Comparison, Floats, Harness, rows_of

UNIVERSITIES = ("cornell", "texas", "washington", "wisconsin")
PATTERN = "linkto class pclass | hasword pwordclass"
COSTS = (0.01, 0.03, 0.1, 0.3, 1.0)
# Six printed decimals tie some probabilities that differ.
ROUNDING = 2e-3


class Fold:
    """The training and test pages. Each university has one page of the class department, which is left out."""

    def __init__(self, data: Path, university: str) -> None:
        self.pages, self.words, self.links = datasets.webkb(data)
        self.university = university
        rows = [row for row in rows_of(self.pages.read_text()) if row["class"] != "department"]
        self.training = {row["page"]: row["class"] for row in rows if row["university"] != university}
        self.test = {row["page"]: row["class"] for row in rows if row["university"] == university}
        self.classes = sorted(set(self.training.values()))

    def indicators(self, pages: dict[str, str]) -> NDArray[np.bool_]:
        return np.array([[own == name for name in self.classes] for own in pages.values()])

    def areas(self, probabilities: Floats) -> tuple[float, float]:
        truth, scores = self.indicators(self.test).ravel(), probabilities.ravel()
        return roc_auc_score(truth, scores), average_precision_score(truth, scores)

    def by_frequencies(self) -> Floats:
        return np.tile(self.indicators(self.training).mean(axis=0), (len(self.test), 1))

    def features(self) -> tuple[Any, Any]:
        """Sparse matrices of the words of the training pages, and of the test pages."""
        bags: dict[str, dict[str, int]] = {}
        for row in rows_of(self.words.read_text()):
            bags.setdefault(row["page"], {})[row["word"]] = 1
        vectorizer = DictVectorizer()
        known = vectorizer.fit_transform([bags.get(page, {}) for page in self.training])
        return known, vectorizer.transform([bags.get(page, {}) for page in self.test])

    def choose_cost(self) -> float:
        """By cross-validation within the training pages."""
        search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": COSTS}, scoring="neg_log_loss", cv=3)
        return float(search.fit(self.features()[0], list(self.training.values())).best_params_["C"])

    def by_regression(self, cost: float) -> Floats:
        known, unknown = self.features()
        model = LogisticRegression(C=cost, max_iter=1000).fit(known, list(self.training.values()))
        return np.array(model.predict_proba(unknown))

    def by_probpath(self, harness: Harness, flags: tuple[str, ...]) -> tuple[float, tuple[float, float], Floats]:
        """The seconds to learn and evaluate, the areas that it prints, and its predictions."""
        pages = f"{self.pages},where=class!=department"
        test = f"{pages},where=university={self.university}"
        model = harness.scratch / "pages.model"
        learn_seconds, _ = harness.run(
            *("learn", f"{pages},where=university!={self.university},columns=source:_:class"),
            *("--graph", f"{self.words},label=hasword,to=word", "--graph", f"{self.links},label=linkto"),
            *("--connect", "pwordclass=word:class", "--connect", "pclass=class:class", "--paths", "walk"),
            *("--init", "0.01:0.1", "--rate", "0.2", "--epochs", "1" if harness.quick else "24"),
            *flags,
            *("--device", "cpu", "-o", model),
        )
        evaluate_seconds, scores = harness.evaluate(model, test)
        _, table = harness.run("predict", model, "--nodes", test)
        probabilities = np.array([[float(row[name]) for name in self.classes] for row in rows_of(table)])
        return learn_seconds + evaluate_seconds, (scores["auc_roc"], scores["auc_pr"]), probabilities


def settings(pages: Path) -> dict[str, tuple[str, ...]]:
    seen = ("--graph", f"{pages},where=class!=department,columns=source:_:target,label=class,to=class")
    incoming = ("--connect", "pclassin=class:class", "--pattern", f"{PATTERN} | ^linkto class pclassin")
    return {
        "hidden": ("--pattern", PATTERN),
        "seen": ("--pattern", PATTERN, *seen),
        "hidden, log": ("--pattern", PATTERN, "--loss", "log"),
        "seen, log": ("--pattern", PATTERN, "--loss", "log", *seen),
        "seen, log, incoming": (*incoming, "--loss", "log", *seen),
    }


def compare(harness: Harness) -> Iterator[Comparison]:
    if not harness.data:
        return
    folds = [Fold(harness.data, university) for university in UNIVERSITIES[: 1 if harness.quick else None]]
    with threadpool_limits(1):
        costs = {fold: fold.choose_cost() for fold in folds}
        start = time.perf_counter()
        regression = np.mean([fold.areas(fold.by_regression(cost)) for fold, cost in costs.items()], axis=0)
        peer_seconds = time.perf_counter() - start
    frequencies = np.mean([fold.areas(fold.by_frequencies()) for fold in folds], axis=0)

    for name, flags in settings(folds[0].pages).items():
        seconds, printed, predictions = zip(*(fold.by_probpath(harness, flags) for fold in folds), strict=True)
        recomputed = [fold.areas(predicted) for fold, predicted in zip(folds, predictions, strict=True)]
        ours = np.mean(printed, axis=0)
        areas = {"probpath": ours, "regression": regression, "class frequencies": frequencies}
        yield Comparison(
            peer="sklearn",
            case=f"webkb {name}",
            probpath_seconds=sum(seconds),
            peer_seconds=peer_seconds,
            scaled=False,
            check=Check(
                bool(np.allclose(printed, recomputed, atol=ROUNDING) and (harness.quick or np.all(ours > frequencies))),
                "AUC-ROC and AUC-PR: " + ", ".join(f"{who} {roc:.3f} {pr:.3f}" for who, (roc, pr) in areas.items()),
            ),
            note=f"folds: {len(folds)}",
            details={"areas": {who: list(both) for who, both in areas.items()}, "folds": printed},
        )
