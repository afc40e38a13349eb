"""The four experiments. Each returns its tables, and draws its figures in the output folder."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from peers import datasets

from . import figures, learning, setting, tables
from .classification import random_guesses, train, train_as_in_paper, train_with_set
from .learning import Outcome, Schedule
from .runs import Runs
from .setting import DataSet


@dataclass(frozen=True)
class Job:
    data: Path
    output: Path
    runs: Runs
    full: bool  # Whether to keep even the paper's costliest settings.


def classify_movielens(job: Job) -> str:
    runs, data = job.runs, setting.movielens(job.data)
    in_paper = {name: train_as_in_paper(runs, data, name) for name in ("F1", "F2")}
    repeated = random_guesses(data) | {name: models.errors() for name, models in in_paper.items()}
    likeliest = {"F2, likeliest class": in_paper["F2"].errors("accuracy")}
    standard = {f"{name}, our features": train_with_set(runs, data, name).errors() for name in in_paper}
    frequencies = train(runs, data, "--method", "frequencies")
    by_default = train(runs, data)

    best = {"**By default**": by_default.errors()}
    for_mae = {
        "F2, as in Table 3": repeated["F2"],
        **likeliest,
        "F2, median class": in_paper["F2"].errors("mae"),
        "Class frequencies alone": frequencies.errors("mae"),
        "**By default**": by_default.errors("mae"),
    }
    return (
        tables.table_3(repeated, likeliest | standard | {"Class frequencies alone": frequencies.errors()} | best)
        + tables.table_4(repeated, likeliest | best)
        + tables.table_5(for_mae)
    )


def classify_lastfm(job: Job) -> str:
    runs, data = job.runs, setting.lastfm(job.data, job.runs)
    repeated = {
        "M1": train_as_in_paper(runs, data, "M1").errors(),
        "M2": train_as_in_paper(runs, data, "M2", *data.extra_graph).errors(),
    }
    others = {
        "Class frequencies alone": train(runs, data, "--method", "frequencies").errors(),
        "By default, no friends": train(runs, data).errors(),
        "**By default**": train(runs, data, *data.extra_graph).errors(),
    }
    return tables.table_7(repeated, others)


def learn_languages(runs: Runs, data: DataSet, schedule: Schedule) -> dict[str, Outcome]:
    return {name: learning.learn_as_in_paper(runs, data, schedule, name) for name in setting.languages()}


def learning_tables(runs: Runs, data: DataSet, data_name: str, outcomes: dict[str, Outcome], first_number: int) -> str:
    by_default = {name: learning.learn_by_default(runs, data, name) for name in outcomes}
    text = ""
    for number, metric in enumerate(("mae", "macro_mae"), first_number):
        errors = {name: models.errors(metric) for name, models in by_default.items()}
        text += tables.learning_table(number, data_name, metric, outcomes, errors)
    return text + tables.unreached_table(first_number, outcomes)


def learn_lastfm(job: Job) -> str:
    data = setting.lastfm(job.data, job.runs)
    outcomes = learn_languages(job.runs, data, learning.lastfm_schedule(job.full))
    figures.draw_lastfm(job.output, outcomes)
    return learning_tables(job.runs, data, "Last.fm", outcomes, first_number=9)


def learn_movielens(job: Job) -> str:
    data = setting.movielens(job.data)
    outcomes = learn_languages(job.runs, data, learning.movielens_schedule(job.full))
    figures.draw_movielens(job.output, outcomes)
    return learning_tables(job.runs, data, "MovieLens", outcomes, first_number=12)


class Part(NamedTuple):
    run: Callable[[Job], str]
    input_files: Callable[[Path], Iterable[Path]]


PARTS = {
    "movielens": Part(classify_movielens, setting.movielens_files),
    "lastfm": Part(classify_lastfm, datasets.lastfm_2k),
    "lastfm-learning": Part(learn_lastfm, datasets.lastfm_2k),
    "movielens-learning": Part(learn_movielens, setting.movielens_files),
}
