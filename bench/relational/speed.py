"""The sampler against a plain NumPy loop, and time and memory against the size of the graph. Both check the answers."""

import subprocess
import sys
import time
from dataclasses import dataclass, replace

import numpy as np

from paper.tables import markdown
from peers.harness import Floats

from .generator import Mask, Setting, World, generate
from .job import Job

SETTING = Setting(autocorrelation=0.7, signals=(0.5, 0.5, 0.5), correlation=0, classes=4)
SIZES = (125_000, 250_000, 500_000, 1_000_000)
CHAINS, BURN_IN, SWEEPS = 4, 50, 200

# Linux counts the peak memory of a process's parent as its own, so a small one stands between.
LAUNCHER = (
    "import os, sys; _, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], {}), 0); "
    "print(used.ru_utime + used.ru_stime, used.ru_maxrss); sys.exit(os.waitstatus_to_exitcode(status))"
)


@dataclass(frozen=True)
class Run:
    probabilities: Floats
    cpu_seconds: float
    wall_seconds: float
    megabytes: float


def classify(job: Job, world: World, unknown: Mask, *flags: str) -> Run:
    """One whole process on one thread: reading, training, sampling and writing."""
    nodes, links = job.write("timed", world.rows(unknown)), job.write("timed-links", world.links.tolist())
    answers = nodes.with_suffix(".npy")
    command = [job.binary, "relational", "classify", nodes, "--graph", f"{links},undirected", "--class", "class"]
    command += [*flags, "--threads", "1", "--quiet", "-o", answers]
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *map(str, command)], text=True)
    wall_seconds = time.perf_counter() - start
    cpu_seconds, kilobytes = map(float, output.split())
    return Run(np.load(answers).astype(np.float64), cpu_seconds, wall_seconds, kilobytes / 1024)


def smoothed_logs(classes: int, own: np.typing.ArrayLike, values: np.typing.ArrayLike) -> Floats:
    """A row a value, and a column a class."""
    counts = np.ones((classes, classes))
    np.add.at(counts, (np.asarray(values), np.asarray(own)), 1)
    logs: Floats = np.log(counts / counts.sum(axis=0))
    return logs


def sample_with_numpy(world: World, unknown: Mask) -> Floats:
    """The same first-order model and the same number of draws, node by node."""
    known, classes = ~unknown, SETTING.classes
    own_scores = np.log(np.bincount(world.classes[known]) + 1.0) + sum(
        smoothed_logs(classes, world.classes[known], column[known])[column] for column in world.attributes.T
    )
    arcs = np.concatenate([world.links, world.links[:, ::-1]])
    tails, heads = arcs[known[arcs].all(axis=1)].T
    by_neighbour = smoothed_logs(classes, world.classes[tails], world.classes[heads])
    neighbours = {node: arcs[arcs[:, 0] == node, 1] for node in np.flatnonzero(unknown)}

    random = np.random.default_rng(0)
    totals = np.zeros_like(own_scores)
    for _ in range(CHAINS):
        state = np.where(unknown, own_scores.argmax(axis=1), world.classes)
        for sweep in range(BURN_IN + SWEEPS):
            for node, around in neighbours.items():
                odds = np.exp(own_scores[node] + by_neighbour[state[around]].sum(axis=0))
                shares = odds / odds.sum()
                state[node] = shares.cumsum()[:-1].searchsorted(random.random())
                if sweep >= BURN_IN:
                    totals[node] += shares
    means: Floats = totals[unknown] / (CHAINS * SWEEPS)
    return means


def against_numpy(job: Job) -> str:
    world = generate(SETTING, np.random.default_rng(0))
    unknown = np.arange(SETTING.nodes) % 2 == 0
    model = ("--model", "rbc", "--neighbours", "edge@class")
    ours = classify(job, world, unknown, *model, f"--chains={CHAINS}", f"--burn-in={BURN_IN}", f"--sweeps={SWEEPS}")
    start = time.process_time()
    theirs = sample_with_numpy(world, unknown)
    seconds = time.process_time() - start

    gap = np.abs(ours.probabilities - theirs).mean()
    unsampled_gap = np.abs(classify(job, world, unknown, *model, "--sweeps=0").probabilities - theirs).mean()
    if gap > unsampled_gap / 5:
        sys.exit(f"the samplers differ by {gap:.4f} on average, and NumPy's from no sampling by {unsampled_gap:.4f}")
    header = ["Draws", "probpath, CPU s", "NumPy, CPU s", "Ratio", "Mean difference", "The same with no sampling"]
    draws = unknown.sum() * CHAINS * (BURN_IN + SWEEPS)
    times = [f"{ours.cpu_seconds:.3f}", f"{seconds:.1f}", f"{seconds / ours.cpu_seconds:.0f}"]
    return markdown("Gibbs sampling", header, [[f"{draws:,}", *times, f"{gap:.4f}", f"{unsampled_gap:.4f}"]])


def scaling(job: Job) -> str:
    rows = []
    for nodes in SIZES:
        world = generate(replace(SETTING, nodes=nodes), np.random.default_rng(0))
        unknown = np.arange(nodes) % 2 == 0
        run = classify(job, world, unknown, "--burn-in=5", "--sweeps=20")
        truth, edges = world.classes[unknown], len(world.links)
        accuracy = (run.probabilities.argmax(axis=1) == truth).mean()
        votes = np.eye(SETTING.classes)[world.attributes[unknown]].sum(axis=1)
        if accuracy < (votes.argmax(axis=1) == truth).mean() + 0.1:
            sys.exit(f"an accuracy of {accuracy:.3f} on {nodes} nodes is little better than their own attributes give")
        totals = [f"{run.cpu_seconds:.1f}", f"{run.wall_seconds:.1f}", f"{run.megabytes:.0f}"]
        by_edge = [f"{1e6 * run.cpu_seconds / edges:.1f}", f"{2**20 * run.megabytes / edges:.0f}"]
        rows.append([f"{nodes:,}", f"{edges:,}", *totals, *by_edge, f"{accuracy:.3f}"])
    header = ["Nodes", "Edges", "CPU s", "Wall s", "MiB", "CPU µs an edge", "Bytes an edge", "Accuracy"]
    return markdown("Scaling", header, rows)
