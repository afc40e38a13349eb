"""Figures 1 to 4: a panel a language, with the mean and the standard deviation over the folds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from . import published
from .learning import Outcome

OURS, THEIRS = "#1f5fa8", "#c4541b"


def draw_progressive_loss(axes: Axes, _language: str, outcome: Outcome) -> None:
    examples = outcome.learned.values("progressive_loss", column="examples").mean(axis=0)
    losses = outcome.learned.values("progressive_loss")
    mean, spread = losses.mean(axis=0), losses.std(axis=0, ddof=1)
    axes.plot(examples, mean, color=OURS, label="while learning")
    axes.fill_between(examples, mean - spread, mean + spread, color=OURS, alpha=0.2, linewidth=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlabel("training examples")


def draw_test_score(metric: str, table: int | None, axes: Axes, language: str, outcome: Outcome) -> None:
    scores = outcome.learned.on_test(metric)
    epochs = range(scores.shape[1])
    axes.errorbar(epochs, scores.mean(axis=0), scores.std(axis=0, ddof=1), color=OURS, elinewidth=0.6, label="learned")
    axes.set_xticks(epochs[::2])
    axes.set_xlabel("epoch")
    if table:
        row = published.LEARNING_TABLES[table][language]
        axes.axhline(outcome.unlearned.score(metric).mean(), color=OURS, linestyle="--", label="similarities")
        axes.plot(epochs[-1], row.learned[0], "o", color=THEIRS, label="the paper, learned")
        axes.axhline(row.unlearned[0], color=THEIRS, linestyle=":", label="the paper, similarities")


def draw(path: Path, title: str, outcomes: dict[str, Outcome], panel: Callable[[Axes, str, Outcome], None]) -> None:
    figure = Figure(figsize=(10, 2.6), layout="constrained")
    figure.suptitle(title, x=0.01, horizontalalignment="left", fontweight="bold")
    for axes, (language, outcome) in zip(figure.subplots(1, len(outcomes)), outcomes.items(), strict=True):
        panel(axes, language, outcome)
        axes.set_title(language)
        axes.spines[["top", "right"]].set_visible(False)
    lines, labels = figure.axes[0].get_legend_handles_labels()
    if len(lines) > 1:
        figure.legend(lines, labels, loc="upper right", ncols=len(lines), frameon=False, borderaxespad=0, fontsize=9)
    figure.savefig(path, dpi=88, metadata={"Software": None})


def draw_lastfm(folder: Path, outcomes: dict[str, Outcome]) -> None:
    draw(folder / "figure-1.png", "Last.fm: progressive training loss", outcomes, draw_progressive_loss)


def draw_movielens(folder: Path, outcomes: dict[str, Outcome]) -> None:
    draw(folder / "figure-2.png", "MovieLens: test loss", outcomes, partial(draw_test_score, "loss", None))
    draw(folder / "figure-3.png", "MovieLens: test MAE", outcomes, partial(draw_test_score, "mae", 12))
    draw(folder / "figure-4.png", "MovieLens: test macro MAE", outcomes, partial(draw_test_score, "macro_mae", 13))
