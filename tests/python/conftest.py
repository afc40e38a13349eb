import itertools
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import probpath

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    """Runs the command that was installed with the package."""

    def run(*arguments):
        program = Path(sys.executable).with_name("probpath")
        return subprocess.run([program, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout

    return run


@pytest.fixture
def graph():
    return probpath.Graph("graph.tsv")


@pytest.fixture
def ratings():
    """Users of two tastes rate films of two kinds. Also saved as `stars.csv`."""
    random = np.random.default_rng(0)
    users, films = np.divmod(random.choice(60 * 40, 900, replace=False), 40)
    likes = ((users + films) % 2 == 0) ^ (random.random(900) < 0.1)
    frame = pd.DataFrame({"source": users, "target": films, "class": np.where(likes, 10, 2)})
    frame.to_csv("stars.csv", index=False)
    return frame


@pytest.fixture
def exact():
    """The probability that a walk joins two nodes, as a sum over all worlds. It shares no code with the library."""

    def probability(edges, chances, source, target):
        total = 0
        for world in itertools.product((False, True), repeat=len(edges)):
            reached = {source}
            for _ in edges:
                reached |= {head for (tail, head), there in zip(edges, world, strict=True) if there and tail in reached}
            weight = 1
            for chance, there in zip(chances, world, strict=True):
                weight = weight * (chance if there else 1 - chance)
            total = total + weight * (target in reached)
        return total

    return probability
