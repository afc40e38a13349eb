"""Whether two sets of answers differ by no more than sampling explains.

The tests of single answers rest on Chernoff's bound, which holds near 0 and 1 and for few worlds: the surprise of an
estimate, worlds * KL(estimate || truth), exceeds x with probability at most 2 exp(-x).
"""

import math

import numpy as np
from scipy import special, stats

from .harness import Check, Floats

FALSE_ALARM = 1e-6  # For one test of all the answers of a case.
ROUNDING = 1e-6  # probpath's answers come as float32.


def surprise(estimate: Floats, truth: Floats, worlds: int) -> Floats:
    divergence: Floats = special.rel_entr(estimate, truth) + special.rel_entr(1 - estimate, 1 - truth)
    return worlds * divergence


def with_exact(estimate: Floats, worlds: int, exact: Floats) -> Check:
    limit = math.log(2 * exact.size / FALSE_ALARM)
    wrong = np.count_nonzero(~(surprise(estimate, exact.clip(0, 1), worlds) <= limit))
    largest = np.abs(estimate - exact).max()
    return Check(not wrong, f"{wrong} of {exact.size} answers outside the bound; largest difference {largest:.5f}")


def with_sample(estimate: Floats, worlds: int, sample: Floats, world_means: Floats) -> Check:
    """`sample` is a second estimate. `world_means` is the share of pairs linked, for each world and pattern."""
    sampled_worlds = len(world_means)
    wrong = count_distant_answers(estimate, worlds, sample, sampled_worlds)
    biased = count_distant_means(estimate.mean(axis=0), worlds, world_means)
    return Check(
        not wrong and not biased,
        f"{wrong:,} of {sample.size:,} answers and {biased} of {sample.shape[1]} means outside sampling error",
    )


def count_distant_answers(first: Floats, first_worlds: int, second: Floats, second_worlds: int) -> int:
    # No truth is less surprising than the pooled estimate, and each surprise is at most log 2 plus an exponential.
    pooled = (first * first_worlds + second * second_worlds) / (first_worlds + second_worlds)
    total = surprise(first, pooled, first_worlds) + surprise(second, pooled, second_worlds)
    limit = 2 * math.log(2) + stats.gamma.isf(FALSE_ALARM / first.size, 2)
    return int(np.count_nonzero(~(total <= limit)))


def count_distant_means(means: Floats, worlds: int, world_means: Floats) -> int:
    """Student's test finds a bias too small to show in one answer. Pairs share edges, so its unit is the world."""
    sampled_worlds, patterns = world_means.shape
    error = world_means.std(axis=0, ddof=1) * math.sqrt(1 / worlds + 1 / sampled_worlds)
    limit = stats.t.isf(FALSE_ALARM / (2 * patterns), sampled_worlds - 1) * error + ROUNDING
    return int(np.count_nonzero(~(np.abs(means - world_means.mean(axis=0)) <= limit)))
