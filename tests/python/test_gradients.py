import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from probpath import Graph, InputError, gradient, gradients, gradients_set

PAIRS = [("ann", "jazz"), ("ann", "folk"), ("eve", "eve"), ("cy", "jazz")]
PATTERNS = {"far": "knows+ likes", "near": "knows likes"}


def test_the_table_is_that_of_the_command(graph, command):
    pd.DataFrame(PAIRS, columns=["source", "target"]).to_csv("some.csv", index=False)
    flags = "--pattern", "knows+ likes", "--pattern", "knows likes", "--by-pair", "--errors", "--top", 2
    printed = pd.read_csv(io.StringIO(command("gradient", "graph.tsv", "--pairs", "some.csv", *flags)), sep="\t")
    found = gradients(graph, list(PATTERNS.values()), PAIRS, by_pair=True, errors=True, top=2)
    assert pl.DataFrame(found).columns == ["pattern", "pair", "edge", "source", "label", "target", "gradient", "error"]
    ours = pd.DataFrame(found)
    ours[["from", "to"]] = np.array(PAIRS)[ours.pair]
    pd.testing.assert_frame_equal(ours[printed.columns], printed, check_dtype=False, rtol=1e-5)
    assert ours.edge.tolist() == graph.find_edges(printed[["source", "target"]], printed.label).tolist()
    np.testing.assert_allclose(found.to_scipy("error")[[0]].data, printed.error[:2], rtol=1e-5)


def test_the_matrix_has_a_row_for_each_pattern_and_pair(graph):
    found = pickle.loads(pickle.dumps(gradients(graph, PATTERNS, PAIRS, by_pair=True)))
    expected = [gradient(graph, pattern, [pair]) for pattern in PATTERNS.values() for pair in PAIRS]
    np.testing.assert_array_equal(found.to_scipy().toarray(), expected)
    assert list(dict.fromkeys(found["pattern"])) == ["far", "near"]


def test_each_pattern_may_have_its_own_weights(graph):
    weights = np.array([[1, 2], [-3, 4], [5, 6], [0, 8]])
    expected = [gradient(graph, pattern, PAIRS, own) for pattern, own in zip(PATTERNS.values(), weights.T, strict=True)]
    np.testing.assert_array_equal(gradients(graph, PATTERNS, PAIRS, weights).to_scipy().toarray(), expected)


@pytest.mark.parametrize(("need", "expected"), [("any", [1.5, 1]), ("all", [0.5, 1])])
def test_sets_of_sources(need, expected):
    graph = Graph.from_arrays(["a", "b"], ["t", "t"], [0.5, 0.25])
    found = gradients_set(graph, "edge", ["a", "b"], ["t"], [2], need=need)
    assert list(found) == ["edge", "source", "label", "target", "gradient"]
    assert found["gradient"].tolist() == expected


def test_no_pairs_give_an_empty_table(graph):
    assert gradients(graph, PATTERNS, [], by_pair=True).to_scipy().shape == (0, graph.edge_count)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("top cannot be 0", lambda g: gradients(g, "knows", PAIRS, top=0)),
        (r"of the shape \(4, 2\)", lambda g: gradients(g, PATTERNS, PAIRS, np.ones((2, 4)))),
        ("after errors=True", lambda g: gradients(g, "knows", PAIRS).to_scipy("error")),
        ("nobody", lambda g: gradients_set(g, "knows", ["nobody"], ["bob"], need="any")),
    ],
)
def test_wrong_arguments_are_named(graph, message, call):
    with pytest.raises(InputError, match=message):
        call(graph)
