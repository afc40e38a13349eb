"""Frames and Parquet files mean what the same rows do as text."""

import datetime
import os
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import probpath
from probpath import Classifier, Graph, InputError, relational


def as_parquet(table):
    pq.write_table(pa.table(table), "table.parquet", row_group_size=2)
    return "table.parquet"


def as_text(columns):
    pd.DataFrame(columns).to_csv("table.csv", index=False)
    return "table.csv"


every_form = pytest.mark.parametrize("form", [as_text, as_parquet, dict, pd.DataFrame, pl.DataFrame, pa.table])
arrow_forms = pytest.mark.parametrize("form", [as_parquet, pa.table])


def chance(graph, pattern, *pair, **settings):
    return pytest.approx(probpath.query(graph, pattern, [pair], **settings).probability[0], abs=0.04)


def edges(graph):
    return sorted(zip(*(column.tolist() for column in graph.edges().values()), strict=True))


@every_form
def test_columns_go_by_name(form):
    graph = Graph(form({"reliability": [0.5, 0.5], "target": ["b", "c"], "source": ["a", "b"]}))
    assert chance(graph, "edge+", "a", "c") == 0.25
    assert probpath.query(graph, "edge", form({"target": ["b"], "source": ["a"]})).probability == 0.5


@every_form
def test_a_column_of_directions_is_obeyed(form):
    columns = {"Source": ["a", "b"], "Target": ["b", "c"], "Type": ["Undirected"] * 2, "Weight": [0.5, 0.5]}
    assert chance(Graph(form(columns)), ".+", "c", "a") == 0.25


@every_form
@pytest.mark.parametrize(
    ("columns", "options", "nodes", "probabilities"),
    [
        ({"userId": [1, 2], "movieId": [1, 1]}, "bipartite", 3, [1, 1]),
        ({"source": ["a", "b"], "target": ["nan", "nan"]}, "missing=none", 3, [1, 1]),
        ({"source": ["a"], "target": ["b"], "strength": [0.5]}, "columns=source:target:probability", 2, [0.5]),
    ],
)
def test_what_is_open_is_refused_and_the_advice_settles_it(form, columns, options, nodes, probabilities):
    with pytest.raises(InputError, match=options):
        Graph(form(columns))
    table = form(columns)
    graph = Graph(f"{table},{options}" if isinstance(table, str) else (table, options))
    assert (graph.node_count, graph.probabilities.tolist()) == (nodes, probabilities)


def test_keywords_choose_columns_and_leave_the_checks_on():
    frame = pd.DataFrame({"from": [1], "to": [2], "weight": [7], "mine": [0.5]})
    assert edges(Graph.from_pandas(frame, source="to", target="from", probability="mine"))[0][:4] == (
        "2",
        "edge",
        "1",
        0.5,
    )
    with pytest.raises(InputError, match="'mine'"):
        Graph.from_pandas(frame.drop(columns="weight"), source="to", target="from")
    with pytest.raises(InputError, match="bipartite"):
        Graph.from_pandas({"buyer": [1, 2], "book": [2, 3]}, source="buyer", target="book")


LONG = "longer than twelve bytes"


@arrow_forms
@pytest.mark.parametrize(
    ("values", "kind", "names"),
    [
        *((["a", LONG], kind, ["a", LONG]) for kind in (pa.string(), pa.large_string(), pa.string_view())),
        (["b", "a"], pa.dictionary(pa.int8(), pa.string()), ["b", "a"]),
        *(([-128, 127], kind, ["-128", "127"]) for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64())),
        *(([0, 255], kind, ["0", "255"]) for kind in (pa.uint8(), pa.uint16(), pa.uint32())),
        ([1, 2**64 - 1], pa.uint64(), ["1", "18446744073709551615"]),
        *(([1e6, 0.1], kind, ["1000000", "0.1"]) for kind in (pa.float32(), pa.float64())),
        ([Decimal("-0.05"), Decimal(200)], pa.decimal128(9, 3), ["-0.05", "200"]),
        ([True, False], pa.bool_(), ["True", "False"]),
        ([5, 2**40], pa.timestamp("us"), ["5", str(2**40)]),
        ([datetime.date(1970, 1, 2), datetime.date(1970, 1, 4)], pa.date32(), ["1", "3"]),
    ],
    ids=str,
)
def test_each_type_has_its_text(form, values, kind, names):
    # The slice has an offset, and the null before it a bit of its own.
    table = pa.table({"source": pa.array([None, *values], kind), "target": list("_xy")}).slice(1)
    assert {target: source for source, _, target, *_ in edges(Graph(form(table)))} == dict(
        zip("xy", names, strict=True)
    )


@arrow_forms
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1.0, None], "is empty"),
        ([1.0, np.nan], "is empty"),
        ([1.0, 2.0**53], ":2: .*too large"),
        ([2.0**53, 1.0], ":1: .*too large"),
        ([None, [1]], "Arrow type"),
    ],
)
def test_a_cell_with_no_exact_text_is_refused_only_where_it_is_used(form, values, message):
    with pytest.raises(InputError, match=message):
        Graph(form({"source": values, "target": ["x", "y"]}))
    assert Graph(form({"source": ["a", "b"], "target": ["x", "y"], "time": values})).edge_count == 2


def test_classes_stay_beside_their_rows_in_a_frame_of_many_batches(ratings):
    expected = Classifier.train(ratings, bipartite=True).predict_proba(ratings)
    batches = pa.Table.from_batches(pa.table(ratings.assign(**{"class": 0})).to_batches(100))
    model = Classifier.train(batches, ratings["class"], bipartite=True)
    np.testing.assert_array_equal(model.predict_proba(batches), expected)
    with pytest.raises(InputError, match="classes has 899 rows"):
        Classifier.train(batches.to_reader(), ratings["class"][1:], bipartite=True)


def test_pandas_needs_no_pyarrow():
    program = """import sys; sys.modules["pyarrow"] = None
import pandas, probpath
frame = pandas.DataFrame({"target": [2.0, 3.0], "source": pandas.array([1, 2]), "p": [0.5, 1], "note": [None, [1]]})
assert probpath.query(probpath.Graph(frame), "edge+", [(1, 3)]).probability == 0.5"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_first_pickles_of_relational_data_open():
    data = object.__new__(relational.Data)
    table = ("nodes", b"id,kind\n1,a\n2,a\n3,a\n4,b\n5,b\n6,\n", "")
    data.__dict__.update(_tables=[table], _words=[], _graph=Graph.from_arrays([1], [6]), _settings={}, _native=None)
    data = pickle.loads(pickle.dumps(data))
    assert relational.Network.train(data, "kind").predict(data).ids.tolist() == ["6"]


def test_graphs_read_back_from_parquet(command):
    graph = Graph.from_arrays([1, 2], [1, 1], [1 / 3, 1e-9], source_type="user", target_type="film").union(
        Graph.from_arrays([1], [2], 0.5, "knows", source_type="user", target_type="user", undirected=True)
    )
    graph.save("saved.parquet")
    pd.DataFrame(graph.edges()).to_parquet("framed.parquet")
    command("pack", "saved.parquet", "-o", "packed.pack")
    for file in ("saved.parquet", "framed.parquet", "packed.pack"):
        assert edges(Graph(file)) == edges(graph)


def test_names_that_look_like_slips_read_back_from_parquet():
    graph = Graph.from_arrays(["NA", "2"], ["ZA", "2.0"], options="missing=none,names=exact")
    graph.save("saved.parquet")
    assert edges(Graph("saved.parquet")) == edges(graph)


def test_the_command_writes_results_as_parquet(graph, command):
    pairs = pd.read_csv("pairs.tsv", sep="\t").set_axis([9, 7, 5, 3, 2])
    pairs.to_parquet("pairs.parquet")
    command("query", "graph.tsv", "--pattern", "knows+ likes?", "--pairs", "pairs.parquet", "-o", "answers.parquet")
    answers = pq.read_table("answers.parquet").to_pydict()
    expected = {**pairs.to_dict("list"), **probpath.query(graph, "knows+ likes?", pairs)._asdict()}
    assert answers == {name: list(values) for name, values in expected.items()}


def test_a_named_index_in_parquet_holds_the_ids():
    papers = pd.read_csv("relational/papers.tsv", sep="\t").set_index("paper")
    found = relational.classify(as_parquet(papers), "topic", graph=Graph("relational/cites.tsv"))
    assert found.ids.tolist() == ["p05", "p06", "p11", "p12"]


def test_a_parquet_file_that_was_cut_short_is_refused():
    file = Path(as_parquet({"source": [1], "target": [2]}))
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"table\.parquet: cannot read it as Parquet"):
        Graph(file)


@pytest.mark.parametrize("python", ["absent", sys.executable])
def test_without_pyarrow_the_command_says_how_to_get_it(python):
    Path("hidden").mkdir()
    Path("hidden/pyarrow.py").write_text("raise ImportError")
    environment = {**os.environ, "PROBPATH_PARQUET_PYTHON": python, "PYTHONPATH": "hidden"}
    for arguments in ([as_parquet({"source": [1], "target": [2]})], ["graph.tsv", "-o", "new.parquet"]):
        arguments += ["--pattern", "knows", "--pairs", "pairs.tsv"]
        program = Path(sys.executable).with_name("probpath")
        run = subprocess.run(
            [program, "query", *arguments], env=environment, check=False, capture_output=True, text=True
        )
        assert (run.returncode, "pip install pyarrow" in run.stderr) == (2, True)
    assert not list(Path().glob("new.*"))
