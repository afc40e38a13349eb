import io
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import probpath
from probpath import Classifier, Graph, relational


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", dtype={"source": str, "target": str})


def test_models_pass_between_python_and_the_command(ratings, command):
    command("train", "stars.csv", "--bipartite", "--optimize", "mae", "--seed", 3, "-o", "theirs.model")
    command("predict", "theirs.model", "--pairs", "stars.csv", "-o", "theirs.tsv")
    theirs = pd.read_csv("theirs.tsv", sep="\t")
    pairs = ratings[["source", "target"]]
    settings = {"bipartite": True, "optimize": "mae", "seed": 3}
    models = [
        Classifier.train("stars.csv", **settings),
        Classifier.train(ratings, **settings),
        Classifier.train(ratings.to_numpy(float), **settings),
        Classifier.train(pairs, ratings["class"], **settings),
        pickle.loads(pickle.dumps(Classifier.load("theirs.model"))),
    ]
    for model in models:
        assert model.classes.tolist() == [2, 10]
        np.testing.assert_array_equal(model.predict(pairs), theirs["class"])
        np.testing.assert_allclose(model.predict_proba(pairs), theirs[["2", "10"]], atol=5.1e-7, rtol=0)
        model.save("ours.model")
        assert command("predict", "ours.model", "--pairs", "stars.csv") == Path("theirs.tsv").read_text()


@pytest.mark.parametrize("names", [["user", "movie", "rating"], ["viewer", "film", "stars"]])
def test_a_frame_is_read_as_its_file_is(ratings, command, names):
    expected = Classifier.train(ratings, bipartite=True).predict_proba(ratings)
    frame = ratings.set_axis(names, axis=1).assign(timestamp=0)
    model = Classifier.train(frame, bipartite=True)
    turned = frame.iloc[:, ::-1]
    turned.to_csv("turned.csv", index=False)
    np.testing.assert_array_equal(model.predict_proba(turned), expected)
    np.testing.assert_array_equal(model.predict_proba("turned.csv"), expected)


def test_truth_values_come_back_as_such(ratings):
    likes = (ratings["class"] == 10).to_numpy()
    model = Classifier.train(ratings[["source", "target"]], list(likes), bipartite=True)
    assert (model.predict(ratings) == likes).mean() > 0.8


def test_a_model_takes_the_settings_that_predict_does(ratings, command):
    model = Classifier.train(ratings, bipartite=True)
    model.save("m")
    printed = table(command("predict", "m", "--pairs", "stars.csv", "--worlds", 64, "--optimize", "macro_mae"))
    changed = model.with_settings("macro_mae", worlds=64)
    np.testing.assert_array_equal(changed.predict(ratings), printed["class"])
    np.testing.assert_allclose(changed.predict_proba(ratings), printed[["2", "10"]], atol=5.1e-7, rtol=0)


def test_scores_rankings_and_explanations_are_those_of_the_command(ratings, command):
    model = Classifier.train(ratings[:700], bipartite=True)
    model.save("m")
    ratings[700:].to_csv("test.csv", index=False)
    scores = model.evaluate(ratings[700:])
    assert scores == pytest.approx(dict(table(command("evaluate", "m", "test.csv")).to_numpy()), abs=1e-6)
    assert scores["accuracy"] > 0.8

    best = model.with_links(ratings[700:]).top([5], 3, class_name=10)
    printed = table(command("predict", "m", "--from", 5, "--top", 3, "--class", 10, "--new-links", "test.csv"))
    assert best.target.tolist() == printed.target.tolist()

    found = model.explain(5, 7)
    assert str(found) == command("explain", "m", "--from", 5, "--to", 7)
    assert sum(share.value for share in found.shares) == pytest.approx(found.score)


def test_links_with_no_class_are_ranked(ratings, command):
    liked = ratings[ratings["class"] == 10][["source", "target"]]
    model = Classifier.train(liked[:350], bipartite=True, rank=True)
    model.save("m")
    liked[350:].to_csv("test.csv", index=False)
    printed = dict(table(command("evaluate", "m", "test.csv")).to_numpy())
    assert model.evaluate(liked[350:])["mrr"] == pytest.approx(printed["mrr"], abs=1e-6)


@pytest.mark.filterwarnings("ignore:.*an end is unknown")
def test_learning_from_links_gives_the_model_of_the_command(ratings, command):
    pattern = "$class sim_target"
    command("learn", "stars.csv", "--bipartite", "--pattern", pattern, "--init", "0.1:0.3", "--epochs", 2, "-o", "m")
    held_out = [(0, 99), (99, 0)], [2, 10]
    with pytest.warns(probpath.InputWarning, match="not converged after 2 epochs"):
        learned = probpath.learn(
            ratings, pattern=pattern, bipartite=True, init=(0.1, 0.3), epochs=2, validation=held_out
        )
    assert learned.curves[-1][2:] == ("converged", 0)
    np.testing.assert_array_equal(learned.result.graph.probabilities, Classifier.load("m").graph.probabilities)
    assert {point.epoch for point in learned.curves} == {0, 1, 2}


def test_learning_from_nodes():
    words = Graph.from_arrays(
        list("abcdef"), ["red", "red", "blue", "blue", "blue", "red"], labels="has", target_type="word"
    )
    settings = {"pattern": "has says", "graph": words, "connect": {"says": ("word", "class")}, "rate": 0.5}
    model = probpath.learn(list("abcd"), list("xxyy"), **settings).result
    assert model.predict(["e", "f"]).tolist() == ["y", "x"]
    assert model.explain("e").class_name == "y"
    framed = probpath.learn(pd.DataFrame({"node": list("abcd"), "kind": list("xxyy")}), **settings).result
    np.testing.assert_array_equal(framed.predict_proba(["e", "f"]), model.predict_proba(["e", "f"]))


def test_learning_a_graph_finds_the_probabilities_that_were_measured():
    chain = Graph.from_arrays(["a", "b"], ["b", "c"], 0.5)
    learned = probpath.learn_graph(chain, "edge+", [("a", "b"), ("a", "c")], [0.8, 0.2], epochs=None, rate=None)
    assert learned.curves[-1][2:] == ("converged", 1)
    assert learned.result.probabilities == pytest.approx([0.8, 0.25], abs=0.02)


def test_relational_frames_and_files_give_the_answers_of_the_command(command):
    papers, cites = "relational/papers.tsv", "relational/cites.tsv"
    printed = table(command("relational", "classify", papers, "--graph", cites, "--class", "topic", "--seed", 4))
    frame = pd.read_csv(papers, sep="\t")
    for nodes in (
        papers,
        frame,
        frame.set_index("paper"),
        (frame.assign(junk=range(12)), "columns=id:venue:year:topic:_"),
    ):
        found = relational.classify(nodes, "topic", graph=Graph(cites), seed=4)
        assert (found.ids.tolist(), found.predicted.tolist()) == (printed.node.tolist(), printed["class"].tolist())
        np.testing.assert_allclose(found.probabilities, printed[found.classes], atol=5.1e-7, rtol=0)


def test_text_that_may_be_unknown_is_refused_in_a_frame():
    nodes = pd.DataFrame({"id": range(6), "country": ["NA", "NA", "NA", "ZA", "ZA", None]})
    graph = Graph.from_arrays([0], [5])
    with pytest.raises(probpath.InputError, match="missing=none"):
        relational.classify(nodes, "country", graph=graph)
    assert relational.classify((nodes, "missing=none"), "country", graph=graph).classes.tolist() == ["NA", "ZA"]


def test_a_relational_network_is_saved_pickled_and_scored(command):
    frame = pd.read_csv("relational/papers.tsv", sep="\t")
    frame["topic"] = frame.topic.map({"databases": 1, "learning": 2})
    data = relational.Data(frame, graph=Graph("relational/cites.tsv"))
    frame["topic"] = 0
    data = pickle.loads(pickle.dumps(data))
    network = pickle.loads(
        pickle.dumps(relational.Network.train(data, "topic", model="rbc2", neighbours=["cites@topic"]))
    )
    assert network.predict(data).classes.tolist() == ["1", "2"]
    truth = relational.Data(pd.DataFrame({"paper": ["p05", "p11"], "topic": [1, 1]}))
    assert network.evaluate(data, truth)["accuracy"] == 0.5
    network.save("m")
    assert network.graphviz() == command("relational", "draw", "m")
    assert relational.Network.load("m").targets == ["topic"]
