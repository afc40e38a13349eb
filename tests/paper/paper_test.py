"""Runs all of bench/paper on generated data. Call it as `scripts/paper --test`."""

import argparse
import csv
import math
import statistics
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from generated import write_data
from matplotlib.image import imread
from scipy import stats

from paper import published, tables
from peers import datasets

BINARY = Path()


def ratings(path):
    return [int(line.split()[2]) for line in path.read_text().splitlines()]


def probpath(*arguments):
    output = subprocess.check_output([BINARY, *map(str, arguments), "--quiet"], text=True)
    return list(csv.DictReader(output.splitlines(), delimiter="\t"))


class WholeRun(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.data, cls.output = cls.folder / "data", cls.folder / "results"
        write_data(cls.data)
        cls.folds = [datasets.movielens(cls.data, fold) for fold in datasets.MOVIELENS_FOLDS]
        first = cls.paper(cls.data)
        if first.returncode != 0:
            raise AssertionError(first.stderr)
        cls.report = first.stdout

    @classmethod
    def paper(cls, *arguments):
        command = [sys.executable, "-m", "paper", "--binary", BINARY, "--output", cls.output, "--threads", "1"]
        return subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)

    def ours(self, table, name):
        """The cells of our row in a table of the report."""
        section = self.report.split(f"### Table {table}:")[1].split("###")[0]
        return section.split(f"| {name} | ours | ")[1].split(" |\n")[0].split(" | ")

    def assert_summarises(self, cell, folds):
        mean, deviation = map(float, cell.split(" ± "))
        self.assertAlmostEqual(mean, statistics.mean(folds), delta=0.00051)
        self.assertAlmostEqual(deviation, statistics.stdev(folds), delta=0.00051)

    def errors(self, command, *flags):
        """The absolute error on each test link of each fold, from the classes that `predict` prints."""
        model = self.folder / "model"
        for train, test in self.folds:
            probpath(command, train, "--bipartite", *flags, "-o", model)
            predicted = [int(row["class"]) for row in probpath("predict", model, "--pairs", test)]
            yield [abs(guess - truth) for guess, truth in zip(predicted, ratings(test), strict=True)]

    def test_has_every_table_and_figure(self):
        titles = [line.split(":")[0] for line in self.report.splitlines() if line.startswith("### Table")]
        self.assertEqual(titles, [f"### Table {number}" for number in (3, 4, 5, 7, 9, 10, 12, 13)])
        for number in range(1, 5):
            red, _, blue, _ = np.moveaxis(imread(self.output / f"figure-{number}.png"), -1, 0)
            self.assertGreater(np.sum(blue - red > 0.3), 500, "a figure lacks its blue curves")

    def test_uniform_guesses_err_by_the_mean_distance_to_the_five_ratings(self):
        self.assertEqual(self.ours(4, "U"), ["2.00", "1.40", "1.20", "1.40", "2.00"])
        by_rating = {1: 2.0, 2: 1.4, 3: 1.2, 4: 1.4, 5: 2.0}
        folds = [statistics.mean(by_rating[truth] for truth in set(ratings(test))) for _, test in self.folds]
        self.assert_summarises(self.ours(3, "U")[-1], folds)

    def test_categorical_guesses_err_by_the_mean_distance_to_the_training_ratings(self):
        folds = [
            statistics.mean(abs(guess - truth) for guess in ratings(train) for truth in set(ratings(test)))
            for train, test in self.folds
        ]
        self.assert_summarises(self.ours(3, "C")[-1], folds)

    def test_the_mae_by_default_is_that_of_the_predictions(self):
        folds = [statistics.mean(errors) for errors in self.errors("train", "--optimize", "mae")]
        self.assert_summarises(self.ours(5, "**By default**")[0], folds)

    def test_a_row_of_table_12_is_that_of_the_predictions(self):
        graph = ("--similarity", "pearson,histogram", "--pattern", "$class sim_target")
        descent = ("--init", "0.49:0.51", "--rate", 0.1, "--epochs", 10, "--batch", 1)
        learned = [statistics.mean(errors) for errors in self.errors("learn", *graph, *descent)]
        unlearned = [statistics.mean(errors) for errors in self.errors("learn", *graph, "--epochs", 0)]
        cells = self.ours(12, "L2")
        self.assert_summarises(cells[0], learned)
        self.assert_summarises(cells[1], unlearned)

        gaps = [first - second for first, second in zip(learned, unlearned, strict=True)]
        gap = abs(statistics.mean(gaps))
        unpaired = gap / math.sqrt((statistics.variance(learned) + statistics.variance(unlearned)) / 5)
        paired = gap / math.sqrt(statistics.variance(gaps) / 5)
        self.assertAlmostEqual(float(cells[2]) / (2 * stats.t.sf(unpaired, df=8)), 1, delta=0.05)
        self.assertAlmostEqual(float(cells[3]) / (2 * stats.t.sf(paired, df=4)), 1, delta=0.05)

    def test_links_without_a_path_are_those_that_query_finds(self):
        model, graph = self.folder / "model", self.folder / "graph.pack"
        shares, errors = [], []
        for train, test in self.folds:
            probpath("learn", train, "--bipartite", "--pattern", "sim_source $class", "--epochs", 0, "-o", model)
            probpath("export", model, "-o", graph)
            labels = "|".join(f'"{rating}"' for rating in set(ratings(train)))
            pairs = f"{test},from=source,to=target"
            paths = probpath("query", graph, "--pattern", f"sim_source ({labels})", "--pairs", pairs)
            reached = np.array([float(row["probability"]) > 0 for row in paths])
            predicted = [int(row["class"]) for row in probpath("predict", model, "--pairs", test)]
            shares.append(1 - reached.mean())
            errors.append(np.abs(np.where(reached, predicted, 5) - ratings(test)).mean())
        cells = self.report.split("### Beside Table 12")[1].split("| L1 | ")[1].split(" | ")
        self.assertGreater(min(shares), 0)
        self.assertEqual(cells[0], f"{np.mean(shares):.1%}")
        self.assert_summarises(cells[1], errors)

    def test_a_broken_run_goes_on_where_it_stopped(self):
        receipts = (self.output / "runs").glob("*.json")
        next(receipt for receipt in receipts if "M2.patterns" in receipt.read_text()).unlink()
        again = self.paper(self.data, "--part", "lastfm")
        self.assertEqual(again.stderr.count("probpath train "), 1)
        self.assertNotIn("probpath evaluate ", again.stderr)
        self.assertTrue(again.stdout.startswith("### Table 7"))
        self.assertIn(again.stdout, self.report)

    def test_missing_data_is_named(self):
        refused = self.paper(self.folder)
        self.assertEqual(refused.returncode, 2)
        self.assertIn("ml-100k/u1.base", refused.stderr)


class Statistics(unittest.TestCase):
    def test_the_published_p_values_follow_from_the_published_means(self):
        for number, rows in published.LEARNING_TABLES.items():
            standard = stats.zscore(np.arange(4 if number < 12 else 5), ddof=1)
            for language, row in rows.items():
                with self.subTest(table=number, language=language):
                    samples = (mean + deviation * standard for mean, deviation in (row.learned, row.unlearned))
                    self.assertAlmostEqual(tables.p_value(*samples), row.p_value, delta=max(row.p_value / 100, 1e-7))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/paper --test")
    parser.add_argument("--binary", type=Path, required=True)
    options, others = parser.parse_known_args()
    BINARY = options.binary.resolve()
    unittest.main(argv=[parser.prog, *others])
