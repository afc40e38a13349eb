"""The paper's figure 10, with Cora for its HEP data and bitcoin-alpha for its MSN data."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from paper.figures import OURS
from paper.runs import Table
from paper.tables import markdown, summary
from peers import datasets

from .job import ORDERS, Flags, Job, Scores, Trial

MODELS: dict[str, Flags] = ORDERS | {"tree": ("--model", "rpt"), "by default": ()}
METRICS = {"accuracy": "accuracy", "log_likelihood": "mean log-likelihood", "auc_pr": "AUC-PR"}

Rows = Sequence[Sequence[object]]
Outcome = dict[str, Scores]


def input_files(data: Path) -> dict[str, tuple[Path, ...]]:
    return {
        "cora": (data / "cora/cora.content", data / "cora/cora.cites"),
        "webkb": datasets.webkb(data),
        "bitcoin": (datasets.other_ratings(data)["bitcoin-alpha"][0],),
    }


def read_rows(path: Path, separator: str = "\t") -> list[list[str]]:
    return [line.split(separator) for line in path.read_text(encoding="utf-8").splitlines()]


def make_trials(
    job: Job, header: Sequence[str], rows: Rows, fold_of: Callable[[int], object], more: Flags
) -> list[Trial]:
    """Each hides one fold of the last column."""
    name = f"{header[-1]}-{len(header)}"
    truth = job.write(name, [header, *rows])
    trials = []
    for fold in dict.fromkeys(map(fold_of, range(len(rows)))):
        shown = ([*row[:-1], ""] if fold_of(at) == fold else row for at, row in enumerate(rows))
        given = (job.write(f"{name}-{fold}", [header, *shown]), *more)
        trials.append(Trial(given, given, truth))
    return trials


def halves(row: int) -> int:
    return row % 2


def compare(job: Job, trials: list[Trial], *task: str) -> Outcome:
    return {name: job.runs.score(trials, (*task, *flags)) for name, flags in MODELS.items()}


def take_apart(job: Job, trials: list[Trial], column: str) -> Outcome:
    """The default model with less to go on."""
    without_links = [Trial(trial.training[:-2], trial.test[:-2], trial.truth) for trial in trials]
    return {
        "by default, no sampling": job.runs.score(trials, ("--class", column), ("--sweeps", 0)),
        "by default, no links": job.runs.score(without_links, ("--class", column)),
    }


def report(job: Job, name: str, tasks: dict[str, Outcome]) -> str:
    figure = Figure(figsize=(9, 0.3 + 2.2 * len(tasks)), layout="constrained")
    grid = figure.subplots(len(tasks), 2, sharey="row", squeeze=False)
    text = ""
    for row, (task, outcome) in zip(grid, tasks.items(), strict=True):
        for axes, metric in zip(row, METRICS, strict=False):
            values = [scores[metric] for scores in outcome.values()]
            spreads = [folds.std(ddof=1) for folds in values]
            axes.errorbar([folds.mean() for folds in values], list(outcome), xerr=spreads, fmt="o", color=OURS)
            axes.set_xlabel(METRICS[metric])
            axes.spines[["top", "right"]].set_visible(False)
        row[0].invert_yaxis()
        row[0].set_title(task, loc="left")
        lines = [[model, *(summary(scores[metric]) for metric in METRICS)] for model, scores in outcome.items()]
        text += markdown(task, ["Model", *METRICS.values()], lines)
        folds = outcome["by default"]
        for metric in ("accuracy", "auc_pr"):
            text += (
                f"By default, {METRICS[metric]} by fold: {', '.join(f'{value:.3f}' for value in folds[metric])}.\n\n"
            )
    figure.savefig(job.output / f"{name}.png", dpi=88, metadata={"Software": None})
    return text


def with_acceptance(papers: list[list[str]], citations: list[list[str]]) -> Rows:
    """Like the paper's acceptability: whether a paper is cited more often than the median of its topic.

    That count itself would give it away, so it shows only as the degree less the references.
    """
    cited, citing = (Counter(ends) for ends in zip(*citations, strict=True))
    by_topic = defaultdict(list)
    for paper, *_, topic in papers:
        by_topic[topic].append(cited[paper])
    usual = {topic: median(counts) for topic, counts in by_topic.items()}
    return [
        (paper, topic, citing[paper], cited[paper] + citing[paper], cited[paper] > usual[topic])
        for paper, *_, topic in papers
    ]


def cora(job: Job, data: Path) -> str:
    content, cites = input_files(data)["cora"]
    papers = read_rows(content)
    graph = ("--graph", Table(cites, "columns=target:source,label=cites"))
    header = ["id", *(f"word{number}" for number in range(len(papers[0]) - 2)), "topic"]
    topics = make_trials(job, header, papers, halves, graph)
    derived = ("id", "topic", "references", "degree", "accepted")
    accepted = make_trials(job, derived, with_acceptance(papers, read_rows(cites)), halves, ())
    tasks = {
        "Cora: the topic": compare(job, topics, "--class", "topic") | take_apart(job, topics, "topic"),
        "Cora: acceptance, a derived attribute": compare(job, accepted, "--class", "accepted"),
    }
    return report(job, "cora", tasks)


def webkb(job: Job, data: Path) -> str:
    pages_file, words, links = input_files(data)["webkb"]
    pages = [row for row in read_rows(pages_file)[1:] if row[2] != "department"]
    rows = [(page, kind) for page, _, kind in pages]
    left_out = make_trials(job, ("id", "kind"), rows, lambda row: pages[row][1], ("--words", words, "--graph", links))
    linked = make_trials(job, ("id", "category"), rows, halves, ("--graph", links))
    tasks = {
        "WebKB: a university left out": compare(job, left_out, "--class", "kind") | take_apart(job, left_out, "kind"),
        "WebKB: from linked categories alone": compare(job, linked, "--class", "category"),
    }
    return report(job, "webkb", tasks)


def bitcoin(job: Job, data: Path) -> str:
    ratings = read_rows(input_files(data)["bitcoin"][0], ",")
    middle = median(int(time) for *_, time in ratings)
    periods = [(*row[:3], "early" if int(row[3]) <= middle else "late") for row in ratings]
    signs = [(rater, rated, time, "trust" if int(rating) > 0 else "distrust") for rater, rated, rating, time in ratings]
    tasks = {}
    for column, other, rows in (("period", "rating", periods), ("sign", "time", signs)):
        trials = make_trials(job, ("source", "target", other, column), rows, halves, ())
        tasks[f"bitcoin-alpha: a link's {column}"] = compare(job, trials, "--class", column)
    return report(job, "bitcoin", tasks)
