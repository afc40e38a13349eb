import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import probpath
from probpath.sklearn import LinkClassifier, PathFeatures

PAIR = ["source", "target"]
TYPES = {"source_type": "user", "target_type": "film"}


def test_path_features_are_tuned_in_a_pipeline(ratings):
    known, rest = ratings[:600], ratings[600:]
    graph = probpath.Graph.from_pandas(known.assign(probability=0.3), **TYPES)
    useful, useless = {"likes": "10 ^10 10", "dislikes": "10 ^10 2"}, {"direct": "10"}
    pipeline = make_pipeline(PathFeatures(graph, useless, **TYPES), StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"pathfeatures__patterns": [useless, useful]}, cv=3, n_jobs=2, error_score="raise")
    search.fit(rest[PAIR], rest["class"])
    assert search.best_score_ > 0.7
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["likes", "dislikes"]

    frame = clone(search.best_estimator_[0]).set_output(transform="pandas").fit_transform(rest[PAIR])
    assert (list(frame), list(frame.index)) == (["likes", "dislikes"], list(rest.index))
    np.testing.assert_array_equal(frame, probpath.features(graph, useful, rest, **TYPES))


def test_a_pair_does_not_predict_itself(ratings):
    graph = probpath.Graph.from_pandas(ratings, **TYPES)
    assert not PathFeatures(graph, ["10"], **TYPES).fit_transform(ratings[PAIR]).any()
    shown = PathFeatures(graph, ["10"], hide_direct=False, **TYPES).fit_transform(ratings[PAIR])
    np.testing.assert_array_equal(shown[:, 0], ratings["class"] == 10)


def test_undirected_links_are_one_either_way_and_training_links_are_not_scored(ratings):
    pairs = ratings[PAIR].to_numpy()
    estimator = LinkClassifier(undirected=True).fit(pairs, ratings["class"])
    np.testing.assert_array_equal(estimator.predict_proba(pairs), estimator.predict_proba(pairs[:, ::-1]))
    with pytest.raises(probpath.InputError, match="was trained on"):
        estimator.model_.evaluate(pairs[:, ::-1], ratings["class"])
    assert "accuracy" in estimator.model_.evaluate(pairs, ratings["class"], allow_trained=True)


def test_a_link_classifier_is_cross_validated_and_tuned(ratings):
    X, y = ratings[PAIR].to_numpy(), ratings["class"]
    assert cross_val_score(LinkClassifier(bipartite=True), X, y, cv=3, scoring="roc_auc").min() > 0.8
    search = GridSearchCV(LinkClassifier(bipartite=True), {"method": ["frequencies", "standard"]}, cv=2)
    assert search.fit(X, y).best_params_ == {"method": "standard"}


@pytest.mark.parametrize(
    "spelling",
    [{2: "2", 10: "10"}, {2: False, 10: True}, {2: "no", 10: "ja"}, {2: "0.5", 10: "3.5"}, {2: "2%", 10: "010"}],
)
def test_classes_come_back_as_they_were_given(ratings, spelling):
    y = ratings["class"].map(spelling).to_numpy()
    fitted = pickle.loads(pickle.dumps(LinkClassifier(bipartite=True).fit(ratings[PAIR], y)))
    np.testing.assert_array_equal(fitted.classes_, np.unique(y))
    predicted = fitted.predict(ratings[PAIR])
    assert (predicted == y).mean() > 0.8
    np.testing.assert_array_equal(fitted.classes_[fitted.predict_proba(ratings[PAIR]).argmax(axis=1)], predicted)


def test_the_default_estimator_makes_the_model_of_the_command(ratings, command):
    command("train", "stars.csv", "--bipartite", "-o", "theirs")
    ours = LinkClassifier(bipartite=True).fit(ratings[PAIR], ratings["class"])
    ours.save("ours")
    assert command("predict", "ours", "--pairs", "stars.csv") == command("predict", "theirs", "--pairs", "stars.csv")
    loaded = LinkClassifier.load("theirs")
    np.testing.assert_array_equal(loaded.predict_proba(ratings[PAIR].to_numpy()), ours.predict_proba(ratings[PAIR]))


def test_faults_are_named_as_scikit_learn_names_them(ratings):
    with pytest.raises(NotFittedError):
        LinkClassifier().predict([(1, 2)])
    with pytest.raises(ValueError, match="X: nan in row 0"):
        LinkClassifier().fit([(1, np.nan)], [1])
    with pytest.raises(ValueError, match="y has 2 rows, not 1"):
        LinkClassifier().fit([(1, 2)], [1, 2])
    frame = ratings[PAIR].set_axis(["user", "film"], axis=1)
    with pytest.raises(ValueError, match="feature names"):
        LinkClassifier(bipartite=True).fit(frame, ratings["class"]).predict(frame[["film", "user"]])


ESTIMATORS = [LinkClassifier(), PathFeatures(probpath.Graph.from_arrays([0, 1, 2], [1, 2, 3], 0.5), ["edge", "edge+"])]
NOT_FOR_PAIRS = {"check_estimators_nan_inf": "its X has three columns, whatever the tags say"}


@pytest.fixture
def checks_make_pairs(monkeypatch):
    """The checks fit their random X to an estimator's tags. No tag says "two columns of ids", so this adds that."""
    usual = estimator_checks._enforce_estimator_tags_X

    def as_pairs(estimator, X, X_test=None, **more):
        def cut(rows):
            return rows if rows is None or rows.ndim != 2 else rows[:, [0, -1]]

        return usual(estimator, cut(X), cut(X_test), **more)

    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_X", as_pairs)


@pytest.mark.filterwarnings("ignore::probpath.InputWarning")
@estimator_checks.parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda _: NOT_FOR_PAIRS)
def test_the_checks_of_scikit_learn(checks_make_pairs, estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::probpath.InputWarning")
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_the_checks_of_feature_names(checks_make_pairs, check):
    getattr(estimator_checks, check)("PathFeatures", clone(ESTIMATORS[1]))


def test_y_may_be_a_column_but_not_continuous(ratings):
    X, y = ratings[PAIR], ratings["class"]
    with pytest.warns(DataConversionWarning):
        fitted = LinkClassifier(bipartite=True).fit(X, ratings[["class"]])
    np.testing.assert_array_equal(fitted.predict_proba(X), clone(fitted).fit(X, y).predict_proba(X))
    with pytest.raises(ValueError, match="y is continuous"):
        fitted.fit(X, y / 4)
