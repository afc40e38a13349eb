"""Exact reachability with ProbLog, on a graph small enough for it to compile."""

import itertools
import random
import time
from collections.abc import Iterator

import numpy as np
from problog.logic import Constant, Term
from problog.program import PrologString
from problog.sdd_formula import SDD

from . import agreement
from .harness import Comparison, Floats, Harness, Workload

WORLDS = 2**20

Pair = tuple[int, int]

# With the source fixed, one table of reached nodes serves all the targets.
RULES = """
reached(Y) :- edge(0, Y).
reached(Y) :- reached(X), edge(X, Y).
"""


def random_graph(nodes: int, edges: int) -> dict[Pair, float]:
    """A ring, so that every node can be reached, and random chords."""
    generator = random.Random(0)
    ring = [(node, (node + 1) % nodes) for node in range(nodes)]
    others = [pair for pair in itertools.permutations(range(nodes), 2) if pair not in ring]
    return {pair: generator.randint(10, 90) / 100 for pair in ring + generator.sample(others, edges - nodes)}


def solve(graph: dict[Pair, float], targets: range) -> Floats:
    facts = [f"{chance}::edge({tail}, {head})." for (tail, head), chance in graph.items()]
    queries = [Term("reached", Constant(target)) for target in targets]
    program = "\n".join([*facts, RULES, *(f"query({query})." for query in queries)])
    answers = SDD.create_from(PrologString(program)).evaluate()
    return np.array([[answers[query]] for query in queries])


def race(harness: Harness, nodes: int, edges: int) -> Comparison:
    graph, targets = random_graph(nodes, edges), range(1, nodes)
    workload = Workload.in_folder(harness.scratch, f"{edges}-edges-closure")
    rows = "".join(f"{tail}\t{head}\t{chance}\n" for (tail, head), chance in graph.items())
    workload.graph.write_text("source\ttarget\tprobability\n" + rows)
    workload.pairs.write_text("source\ttarget\n" + "".join(f"0\t{target}\n" for target in targets))
    workload.patterns.write_text("edge+\n")
    probpath_seconds, estimate = harness.answer(workload, WORLDS)

    start = time.perf_counter()
    exact = solve(graph, targets)
    peer_seconds = time.perf_counter() - start
    return Comparison(
        peer="problog",
        case=workload.name,
        probpath_seconds=probpath_seconds,
        peer_seconds=peer_seconds,
        scaled=False,
        check=agreement.with_exact(estimate, WORLDS, exact),
        note=f"ProbLog is exact; probpath drew {WORLDS:,} worlds",
        details={"exact": exact.ravel().tolist(), "estimates": estimate.ravel().tolist()},
    )


def compare(harness: Harness) -> Iterator[Comparison]:
    yield race(harness, nodes=12, edges=24)
    if not harness.quick:
        yield race(harness, nodes=16, edges=44)
