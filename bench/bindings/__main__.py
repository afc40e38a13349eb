"""What the Python package costs beside the library, how soon it obeys Ctrl-C, and what Dask adds."""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import probpath
from probpath.dask import SharedGraph

ROUNDS = 21
ON_ONE_CORE: Any = {"device": "cpu", "threads": 1}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def beside_library(movielens: Path, program: Path, folder: Path) -> None:
    """The paper's 35 features of all 100,000 ratings. The two sides take turns, each with a graph that is new to it."""
    ratings = pd.read_csv(movielens / "u.data", sep="\t", usecols=[0, 1], names=["source", "target"])
    general = probpath.read_patterns(Path(__file__).parents[2] / "examples/paper/F2.patterns")
    patterns = {
        f"{name}_{star}": text.replace("$class", f'"{star}"') for name, text in general.items() for star in range(1, 6)
    }
    files = [folder / name for name in ("graph", "patterns", "pairs")]
    probpath.Classifier.train(
        movielens / "u1.base", bipartite=True, method="paper", patterns="$class sim_target"
    ).graph.save(files[0])
    files[1].write_text("".join(f"{name} = {text}\n" for name, text in patterns.items()))
    ratings.to_csv(files[2], index=False)

    def one_round() -> tuple[float, float]:
        theirs, total = map(
            float, subprocess.check_output([program, *files[:2], f"{files[2]},from=source,to=target"]).split()
        )
        graph = probpath.Graph(files[0])
        ours, table = timed(
            lambda: probpath.features(
                graph, patterns, ratings, source_type="source", target_type="target", **ON_ONE_CORE
            )
        )
        if table.sum(dtype=np.float64) != total:
            sys.exit("Python's answers are not the library's")
        return ours, theirs

    ours, theirs = np.array([one_round() for _ in range(ROUNDS)]).T
    print(
        f"features: Python {median(ours):.3f} s, C++ {median(theirs):.3f} s; median ratio {median(ours / theirs):.3f}"
    )


def interruptions(movielens: Path) -> None:
    ends = np.random.default_rng(0).integers(0, 1_000_000, (2, 10_000_000))
    graph, links = probpath.Graph.from_arrays(ends[0], ends[1], 0.2), movielens / "u1.base"
    jobs: dict[str, Callable[[], object]] = {
        "building": lambda: probpath.Graph.from_arrays(ends[0], ends[1]),
        "query": lambda: probpath.query(graph, "edge+", ends.T),
        "train": lambda: probpath.Classifier.train(links, bipartite=True, worlds=8192),
        "learn": lambda: probpath.learn(links, pattern="$class sim_target{1,2}", bipartite=True),
    }
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for name, job in jobs.items():
        waits = []
        for delay in (0.05, 0.2, 0.4, 0.8):
            due = time.perf_counter() + delay
            signal.setitimer(signal.ITIMER_REAL, delay)
            try:
                job()
                sys.exit(f"{name} ended before it was interrupted")
            except KeyboardInterrupt:
                waits.append(time.perf_counter() - due)
            while timed_cpu(0.1) > 0.02:  # The cancelled work is still winding down.
                pass
            waits.append(time.perf_counter() - due)
        print(f"Ctrl-C in {name}: back within {max(waits[::2]):.2f} s, idle within {max(waits[1::2]):.2f} s")


def timed_cpu(seconds: float) -> float:
    """How much of a sleep the process's other threads spend working."""
    start = time.process_time()
    time.sleep(seconds)
    return time.process_time() - start


def on_dask(folder: Path, partitions: int = 4, rows: int = 1_000_000) -> None:
    """Parquet to Parquet: a plain loop over the files against a cluster of one worker, and of two."""
    random = np.random.default_rng(0)
    sources, targets = random.integers(0, 1_000_000, (2, 10_000_000))
    graph = probpath.Graph.from_arrays(sources, targets, random.random(len(sources)), duplicates="max")
    patterns = {"near": "edge{1,2}", "far": "edge{1,4}"}
    for name in ("pairs", "loop"):
        (folder / name).mkdir()
    for part in range(partitions):
        ends = random.integers(0, 1_000_000, (rows, 2))
        pd.DataFrame(ends, columns=["source", "target"]).to_parquet(folder / f"pairs/{part}.parquet")

    def loop() -> None:
        for file in sorted((folder / "pairs").iterdir()):
            pairs = pd.read_parquet(file)
            pairs[list(patterns)] = probpath.features(graph, patterns, pairs, **ON_ONE_CORE)
            pairs.to_parquet(folder / "loop" / file.name)

    def cluster_of(workers: int) -> tuple[float, float]:
        with (
            LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
            Client(cluster) as client,
        ):
            sharing, shared = timed(lambda: SharedGraph(client, graph))
            output = folder / f"cluster{workers}"
            seconds, _ = timed(
                lambda: shared.features(patterns, dd.read_parquet(folder / "pairs"), **ON_ONE_CORE).to_parquet(
                    output, write_index=False
                )
            )
        if not pd.read_parquet(output).equals(pd.read_parquet(folder / "loop")):
            sys.exit("Dask's answers are not those of the loop")
        return sharing, seconds

    alone, _ = timed(loop)
    print(f"{partitions * rows:,} pairs in a loop: {alone:.1f} s")
    for workers in (1, 2):
        sharing, seconds = cluster_of(workers)
        ratio = workers * seconds / alone
        print(f"{workers} workers: {seconds:.1f} s, {ratio:.2f} times the loop's work; sharing {sharing:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.bindings", description=__doc__)
    parser.add_argument("movielens", type=Path, help="the folder of MovieLens 100K")
    parser.add_argument("--library-time", type=Path, default=Path("build/bin/library_time"), help="that CMake target")
    options = parser.parse_args()
    warnings.simplefilter("ignore", probpath.InputWarning)  # A few films are rated only in the test part.
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        beside_library(options.movielens, options.library_time, Path(first))
        interruptions(options.movielens)
        on_dask(Path(second))


if __name__ == "__main__":
    main()
