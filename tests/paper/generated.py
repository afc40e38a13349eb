"""Small stand-ins for the two data sets, in their files and formats: groups of users who share a taste."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from peers import datasets

USERS, ITEMS, GROUPS, LINKS = 30, 40, 3, 300


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


def write_data(data: Path) -> None:
    random = np.random.default_rng(0)
    users, items = np.divmod(random.choice(USERS * ITEMS, LINKS, replace=False), ITEMS)
    liking = random.normal(size=(GROUPS, ITEMS))[users % GROUPS, items] + random.normal(scale=0.3, size=LINKS)

    ratings = np.column_stack([users, items, np.clip(np.round(3.3 + liking), 1, 5).astype(int)])
    fold_of = np.resize(datasets.MOVIELENS_FOLDS, LINKS)
    for fold in datasets.MOVIELENS_FOLDS:
        train, test = datasets.movielens(data, fold)
        write_rows(train, ratings[fold_of != fold])
        write_rows(test, ratings[fold_of == fold])

    plays, friends = datasets.lastfm_2k(data)
    counts = np.ceil(np.exp(5 + liking)).astype(int)
    write_rows(plays, [("userID", "artistID", "weight"), *zip(users, items, counts, strict=True)])
    friendships = [(user, (user + step) % USERS) for user in range(USERS) for step in (GROUPS, -GROUPS)]
    write_rows(friends, [("userID", "friendID"), *friendships])
