"""The paper's tables in Markdown, with its figures beside ours."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import stats

from peers.harness import Floats

from . import published
from .classification import Errors
from .learning import Outcome

METRIC_NAMES = {"mae": "MAE", "macro_mae": "macro MAE"}


def markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (header, *rows)]
    return "\n".join([f"### {title}", "", lines[0], "|---" * len(header) + "|", *lines[1:], "", ""])


def rounded(values: Iterable[float], digits: int = 3) -> list[str]:
    return [f"{value:.{digits}f}" for value in values]


def spread(mean: float, deviation: float) -> str:
    return f"{mean:.3f} ± {deviation:.3f}"


def summary(folds: Floats) -> str:
    return spread(folds.mean(), folds.std(ddof=1))


def fold_names(count: int) -> list[str]:
    return [f"Fold {fold}" for fold in range(1, count + 1)]


def p_value(first: Floats, second: Floats) -> float:
    """The paper's test: Student's, two-sided, of the folds as two independent samples."""
    return float(stats.ttest_ind(first, second).pvalue)


def paired_p_value(first: Floats, second: Floats) -> float:
    return float(stats.ttest_rel(first, second).pvalue)


def table_3(repeated: dict[str, Errors], others: dict[str, Errors]) -> str:
    """`repeated` has the paper's rows, by its names for them, and `others` rows of our own."""
    rows = []
    for name, errors in (repeated | others).items():
        folds = errors.score("macro_mae")
        if name in repeated:
            theirs = rounded(published.TABLE_3_FOLDS.get(name, ())) or [""] * len(folds)
            rows.append([name, "paper", *theirs, published.TABLE_3_MEANS[name]])
        rows.append([name, "ours", *rounded(folds), summary(folds)])
    return markdown("Table 3: MovieLens, macro MAE", ["Method", "", *fold_names(5), "Mean"], rows)


def table_4(repeated: dict[str, Errors], others: dict[str, Errors]) -> str:
    rows = []
    for name, errors in (repeated | others).items():
        if name in repeated:
            rows.append([name, "paper", *rounded(published.TABLE_4[name], 2)])
        rows.append([name, "ours", *rounded(np.nanmean(errors.by_class, axis=0), 2)])
    return markdown("Table 4: MovieLens, MAE by true rating", ["Method", "", *"12345"], rows)


def table_5(ours: dict[str, Errors]) -> str:
    rows = [[name, "cited in the paper", f"{mae:.3f}"] for name, mae in published.TABLE_5_OTHERS.items()]
    rows.append(["Eagle, the paper's system", "paper", f"{published.TABLE_5:.3f}"])
    rows += [[name, "ours", summary(errors.score("mae"))] for name, errors in ours.items()]
    return markdown("Table 5: MovieLens, MAE", ["Method", "", "MAE"], rows)


def table_7(repeated: dict[str, Errors], others: dict[str, Errors]) -> str:
    def cells(bins: Iterable[float], folds: Floats) -> list[str]:
        return [*rounded(bins), *rounded(folds), summary(folds)]

    rows = []
    for name, errors in (repeated | others).items():
        if name in repeated:
            rows.append([name, "paper", *cells(published.TABLE_7_BINS[name], np.array(published.TABLE_7_FOLDS[name]))])
        rows.append([name, "ours", *cells(np.nanmean(errors.by_class, axis=0), errors.score("macro_mae"))])
    header = ["Method", "", "play1", "play2", "play3", *fold_names(4), "Mean"]
    return markdown("Table 7: Last.fm, MAE by true bin, and macro MAE", header, rows)


def learning_table(
    number: int, data_name: str, metric: str, outcomes: dict[str, Outcome], by_default: dict[str, Errors]
) -> str:
    rows = []
    for language, outcome in outcomes.items():
        theirs = published.LEARNING_TABLES[number][language]
        learned, unlearned = outcome.learned.last(metric), outcome.unlearned.score(metric)
        tests = [f"{test(learned, unlearned):.2g}" for test in (p_value, paired_p_value)]
        default = summary(by_default[language].score(metric))
        rows += [
            [language, "paper", spread(*theirs.learned), spread(*theirs.unlearned), f"{theirs.p_value:.2g}", "", ""],
            [language, "ours", summary(learned), summary(unlearned), *tests, default],
        ]
    header = ["Pattern", "", "Learned", "Similarities", "p", "Paired p", "`learn` by default"]
    return markdown(f"Table {number}: {data_name}, {METRIC_NAMES[metric]}", header, rows)


def unreached_table(number: int, outcomes: dict[str, Outcome]) -> str:
    """Beside the table of MAE with that number."""
    rows = [
        [
            language,
            f"{outcome.unreached.share.mean():.1%}",
            summary(outcome.unreached.mae_if_highest),
            spread(*published.LEARNING_TABLES[number][language].unlearned),
        ]
        for language, outcome in outcomes.items()
    ]
    header = ["Pattern", "Test links with no path", "Our MAE if they get the highest class", "The paper's MAE"]
    return markdown(
        f"Beside Table {number}: similarities, with another rule for links that no path reaches", header, rows
    )
