"""Where the public data sets lie in the folder that --data names."""

from pathlib import Path


def lastfm(data: Path) -> tuple[Path, Path]:
    """The graph and the pairs."""
    return data / "relcomp-lastfm/lastfM.txt", data / "relcomp-lastfm/lastfm_sourcetarget.txt"


def movielens(data: Path) -> tuple[Path, Path]:
    """The training and test ratings of fold 2, the one that had no part in choosing probpath's defaults."""
    return data / "ml-100k/u2.base", data / "ml-100k/u2.test"
