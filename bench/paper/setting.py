"""The paper's data sets, folds, graphs and patterns, as arguments of probpath."""

from dataclasses import dataclass
from pathlib import Path

from peers import datasets

from .runs import Argument, Runs, Table

PATTERNS = Path(__file__).parents[2] / "examples/paper"
LASTFM_FOLDS = 4


@dataclass(frozen=True)
class Fold:
    train: Path
    test: Path


@dataclass(frozen=True)
class DataSet:
    folds: list[Fold]
    reading: tuple[Argument, ...]  # What any user has to say about the links.
    neighbours: int
    extra_graph: tuple[Argument, ...] = ()

    def similarities(self, neighbours: int | None = None) -> tuple[Argument, ...]:
        """The graph of the paper's section 5.1."""
        return "--similarity", "pearson,histogram", "--neighbours", neighbours or self.neighbours


def movielens_files(data: Path) -> list[Path]:
    return [path for fold in datasets.MOVIELENS_FOLDS for path in datasets.movielens(data, fold)]


def movielens(data: Path) -> DataSet:
    folds = [Fold(*datasets.movielens(data, fold)) for fold in datasets.MOVIELENS_FOLDS]
    return DataSet(folds, ("--bipartite",), neighbours=30)


def lastfm(data: Path, runs: Runs) -> DataSet:
    plays, friends = datasets.lastfm_2k(data)
    folder = runs.split(plays, LASTFM_FOLDS)
    folds = [Fold(folder / f"train-{n}.tsv", folder / f"test-{n}.tsv") for n in range(1, LASTFM_FOLDS + 1)]
    friendships = Table(friends, "columns=source:target,label=friend,from=source,to=source")
    return DataSet(folds, ("--bipartite", "--bins", 3), 1500, ("--graph", friendships))


def languages() -> dict[str, str]:
    """The patterns L1 to L4."""
    lines = (PATTERNS / "L.patterns").read_text().splitlines()
    return dict(line.split(" = ") for line in lines if line and not line.startswith("#"))
