"""Path probabilities with NumPy and SciPy: draw one world at a time, and search it for all the pairs at once."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array, vstack

from . import agreement, datasets
from .harness import Comparison, Floats, Harness, Workload

WORLDS = 1024
QUICK_WORLDS = 16

Bools = NDArray[np.bool_]
Nodes = NDArray[np.int32]
# Draws a world, and says which pairs it links: a row a pattern, a column a pair.
Trial = Callable[[np.random.Generator], Bools]


@dataclass(frozen=True)
class Job:
    """A directed graph with one label, and its pairs."""

    probabilities: csr_array
    sources: Nodes
    targets: Nodes


def draw(probabilities: csr_array, random: np.random.Generator) -> csr_array:
    kept = np.flatnonzero(random.random(probabilities.nnz, dtype=np.float32) < probabilities.data)
    kept_before = np.zeros(probabilities.nnz + 1, np.int32)
    kept_before[kept + 1] = 1
    starts = kept_before.cumsum(dtype=np.int32)[probabilities.indptr]
    return csr_array((np.ones(len(kept), bool), probabilities.indices[kept], starts), shape=probabilities.shape)


def read_job(workload: Workload) -> Job:
    """Nodes are numbers. Generated workloads have a header and a label column; relcomp-lastfm has neither."""
    header, columns = (1, (0, 2, 3)) if workload.graph.suffix == ".tsv" else (0, (0, 1, 2))
    tails, heads, chances = np.loadtxt(workload.graph, "i4,i4,f4", skiprows=header, usecols=columns, unpack=True)
    sources, targets = np.loadtxt(workload.pairs, np.int32, skiprows=header, unpack=True)
    size = 1 + max(nodes.max() for nodes in (tails, heads, sources, targets))
    return Job(csr_array((chances, (tails, heads)), shape=(size, size)), sources, targets)


def one_hot(nodes: Nodes, size: int) -> csr_array:
    starts = np.arange(len(nodes) + 1, dtype=np.int32)
    return csr_array((np.ones(len(nodes), bool), nodes, starts), shape=(len(nodes), size))


def filled_rows(matrix: csr_array) -> Bools:
    filled: Bools = np.diff(matrix.indptr) > 0
    return filled


def three_hops(workload: Workload) -> Trial:
    """`a{1,3}`: two hops from the source meet at most one from the target."""
    job = read_job(workload)
    ends = one_hot(job.targets, job.probabilities.shape[0])

    def trial(random: np.random.Generator) -> Bools:
        world = draw(job.probabilities, random)
        first = world[job.sources]
        meetings = (first + first @ world).multiply(ends + world[:, job.targets].T)
        return np.array([filled_rows(meetings) & (job.sources != job.targets)])

    return trial


def reached_from(world: csr_array, node: int) -> Bools:
    reached = np.zeros(world.shape[0], bool)
    reached[csgraph.breadth_first_order(world, node, return_predecessors=False)] = True
    return reached


def search_pairs(world: csr_array, sources: Nodes, targets: Nodes) -> Bools:
    """A breadth-first search from every source at once, a row each."""
    seen = frontier = one_hot(sources, world.shape[0])
    while frontier.nnz:
        frontier = (frontier @ world) > seen
        seen = seen + frontier
    return filled_rows(seen.multiply(one_hot(targets, world.shape[0])))


def closure_by_hub(workload: Workload) -> Trial:
    """`a+` with a giant component: most pairs are linked through it, and the rest have an end that reaches little."""
    job = read_job(workload)

    def trial(random: np.random.Generator) -> Bools:
        world = draw(job.probabilities, random)
        reverse = world.T.tocsr()
        hub = int(np.argmax(np.diff(world.indptr) * np.diff(reverse.indptr)))
        to_hub, from_hub = reached_from(reverse, hub)[job.sources], reached_from(world, hub)[job.targets]
        linked = to_hub & from_hub
        forward, backward = ~to_hub, to_hub & ~from_hub
        linked[forward] = search_pairs(world, job.sources[forward], job.targets[forward])
        linked[backward] = search_pairs(reverse, job.targets[backward], job.sources[backward])
        return np.array([linked & (job.sources != job.targets)])

    return trial


def closure_by_source(workload: Workload) -> Trial:
    """`edge+` for a few pairs: one search each."""
    job = read_job(workload)

    def trial(random: np.random.Generator) -> Bools:
        world = draw(job.probabilities, random).astype(np.float64)  # Or csgraph converts it at every call.
        pairs = zip(job.sources, job.targets, strict=True)
        return np.array([[source != target and reached_from(world, source)[target] for source, target in pairs]])

    return trial


def rated_by_similar(similar: csr_array, ratings: csr_array, nodes: Nodes, others: Nodes) -> dict[int, Bools]:
    """For 2 to 4 hops, whether a node that near to a pair's node has a rating with its other end: a row a star.

    `ratings` has a column a node, and a row for each star and other end.
    """
    backward = similar.T.tocsr().astype(np.int16)
    near = backward.toarray()  # near[v, u] says whether u reaches v.
    cells = np.ravel_multi_index((others, nodes), (ratings.shape[0] // 5, len(near)))
    linked = {}
    for hops in (2, 3, 4):
        near = ((near + backward @ near) > 0).astype(np.int16)
        np.fill_diagonal(near, 0)  # A simple path does not return to its start.
        linked[hops] = (ratings @ near).reshape(5, -1).take(cells, axis=1) > 0
    return linked


def ratings_features(workload: Workload) -> Trial:
    """All the patterns of `ratings`, which share their products. Nodes are named like u7 and f7."""

    def number(name: str) -> int:
        return int(name[1:])

    tails, labels, heads, chances = np.loadtxt(
        workload.graph, "i4,U4,i4,f4", skiprows=1, converters={0: number, 2: number}, unpack=True
    )
    users, films = np.loadtxt(workload.pairs, np.int32, skiprows=1, converters=number, unpack=True)
    columns = re.findall(r"^([a-z]+)(\d)_r(\d) =", workload.patterns.read_text(), re.MULTILINE)

    def layer(label: str, shape: tuple[int, int] | None = None) -> csr_array:
        chosen = labels == label
        return csr_array((chances[chosen], (tails[chosen], heads[chosen])), shape=shape)

    user_count, film_count = int(users.max()) + 1, int(films.max()) + 1
    similar_users, similar_films = layer("simU", (user_count,) * 2), layer("simF", (film_count,) * 2)
    stars = [layer(f"r{star}", (user_count, film_count)).astype(np.int16) for star in range(1, 6)]
    by_film, by_user = vstack([star.T for star in stars], "csr"), vstack(stars, "csr")

    def trial(random: np.random.Generator) -> Bools:
        linked = {
            "users": rated_by_similar(draw(similar_users, random), by_film, users, films),
            "films": rated_by_similar(draw(similar_films, random).T, by_user, films, users),
        }
        linked["either"] = {hops: linked["users"][hops] | linked["films"][hops] for hops in linked["users"]}
        return np.array([linked[kind][int(hops)][int(star) - 1] for kind, hops, star in columns])

    return trial


def race(
    harness: Harness, workload: Workload, prepare: Callable[[Workload], Trial], worlds: int = WORLDS
) -> Comparison:
    """SciPy reads the files once and searches `worlds` worlds; only the search is scaled up to all of them."""
    worlds = QUICK_WORLDS if harness.quick else worlds
    probpath_seconds, estimate = harness.answer(workload, WORLDS)
    random = np.random.default_rng(0)
    start = time.perf_counter()
    trial = prepare(workload)
    reading_seconds = time.perf_counter() - start

    search_seconds = 0.0
    counts = np.zeros(estimate.T.shape, np.int16)
    world_means: Floats = np.empty((worlds, len(counts)))
    for world in range(worlds):
        start = time.perf_counter()
        linked = trial(random)
        counts += linked
        search_seconds += time.perf_counter() - start
        world_means[world] = linked.mean(axis=1)

    return Comparison(
        peer="scipy",
        case=workload.name,
        probpath_seconds=probpath_seconds,
        peer_seconds=reading_seconds + search_seconds * WORLDS / worlds,
        scaled=worlds < WORLDS,
        check=agreement.with_sample(estimate, WORLDS, counts.T / worlds, world_means),
        note=f"all pairs and patterns; SciPy ran {worlds:,} of {WORLDS:,} worlds",
        details={"reading_seconds": reading_seconds, "search_seconds": search_seconds, "sampled_worlds": worlds},
    )


def compare(harness: Harness) -> Iterator[Comparison]:
    yield race(harness, harness.generate("ratings"), ratings_features, worlds=128)
    yield race(harness, harness.generate("1m-hops3-uniform"), three_hops)
    yield race(harness, harness.generate("1m-closure-uniform"), closure_by_hub)
    if harness.data:
        graph, pairs = datasets.lastfm(harness.data)
        workload = Workload("relcomp-lastfm", graph, pairs, harness.scratch / "lastfm.patterns")
        workload.patterns.write_text("edge+\n")
        yield race(harness, workload, closure_by_source)
