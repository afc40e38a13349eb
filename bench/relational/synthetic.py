"""The paper's figures 4 to 9: first order beside second, against training size, correlation and autocorrelation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from paper.figures import OURS, THEIRS
from paper.runs import Table
from paper.tables import markdown, summary

from .generator import Setting, generate
from .job import ORDERS, Flags, Job, Scores, Trial

REPEATS = 10
TEST_NODES = 4000
UNKNOWN_SHARE = 0.3
METRICS = {"accuracy": "accuracy", "log_likelihood": "mean log-likelihood"}
STYLES = (("#555555", "o-"), (OURS, "s-"), (THEIRS, "^:"))

SWEEPS: dict[str, dict[float, Setting]] = {
    "training size": {nodes: Setting(nodes=nodes) for nodes in (30, 100, 300, 1000, 3000)},
    "correlation": {chance: Setting(correlation=chance) for chance in (0, 0.25, 0.5, 0.75, 0.9, 1)},
    "autocorrelation": {chance: Setting(autocorrelation=chance) for chance in (0.5, 0.6, 0.7, 0.8, 0.9)},
}
TABULATED = {
    "Equation 8 as printed": Setting(signals=(0.5, 0.5, 0.5), chained=0.9),
    "The same with signals of 0.72": Setting(signals=(0.72, 0.72, 0.72), chained=0.9),
    "Correlation 0.9": Setting(),
    "No correlation": Setting(correlation=0),
}

Outcome = dict[str, Scores]


def make_trial(job: Job, setting: Setting, repeat: int) -> Trial:
    """Trains on one graph whose classes are all known, and tests on another."""
    random = np.random.default_rng(repeat)
    test, training = generate(replace(setting, nodes=TEST_NODES), random), generate(setting, random)
    files: list[Flags] = []
    for name, world, share in (("training", training, 0), ("test", test, UNKNOWN_SHARE)):
        nodes = job.write(f"{name}-{repeat}", world.rows(random.random(len(world.classes)) < share))
        links = job.write(f"{name}-{repeat}-links", world.links.tolist())
        files.append((nodes, "--graph", Table(links, "undirected")))
    return Trial(files[0], files[1], job.write(f"truth-{repeat}", enumerate(test.classes.tolist())))


def compare(job: Job, setting: Setting) -> Outcome:
    trials = [make_trial(job, setting, repeat) for repeat in range(REPEATS)]
    task = ("--class", "class", "--neighbours", "edge@class")
    return {name: job.runs.score(trials, (*task, *flags), ("--sweeps", 50)) for name, flags in ORDERS.items()}


def draw(path: Path, sweeps: dict[str, dict[float, Outcome]]) -> None:
    figure = Figure(figsize=(10, 5), layout="constrained")
    grid = figure.subplots(len(METRICS), len(sweeps), sharex="col")
    for row, (metric, label) in zip(grid, METRICS.items(), strict=True):
        for axes, outcomes in zip(row, sweeps.values(), strict=True):
            for order, (colour, style) in zip(ORDERS, STYLES, strict=True):
                scores = np.array([outcome[order][metric] for outcome in outcomes.values()])
                mean, spread = scores.mean(axis=1), scores.std(axis=1, ddof=1)
                axes.errorbar(list(outcomes), mean, spread, fmt=style, color=colour, label=order, ms=4, elinewidth=0.7)
            axes.spines[["top", "right"]].set_visible(False)
        row[0].set_ylabel(label)
    for axes, name in zip(grid[-1], sweeps, strict=True):
        axes.set_xlabel(name)
    grid[0][0].set_xscale("log")
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=len(ORDERS), frameon=False)
    figure.savefig(path, dpi=88, metadata={"Software": None})


def run(job: Job) -> str:
    sweeps = {name: {x: compare(job, setting) for x, setting in sweep.items()} for name, sweep in SWEEPS.items()}
    draw(job.output / "synthetic.png", sweeps)
    rows = [
        [name, order, *(summary(scores[metric]) for metric in METRICS)]
        for name, setting in TABULATED.items()
        for order, scores in compare(job, setting).items()
    ]
    return markdown("Generated data", ["Setting", "Model", *METRICS.values()], rows)
