import runpy

import numpy as np
import pytest
import torch

from probpath import Graph
from probpath.torch import path_probabilities

WORLDS = 2**18
# Five standard errors of a share of independent worlds.
ERROR = 5 * 0.5 / WORLDS**0.5


@pytest.mark.parametrize("seed", range(4))
def test_values_and_gradients_match_the_exact_ones(exact, seed):
    random = np.random.default_rng(seed)
    edges = sorted({(0, 1), (1, 2), (2, 3), *(tuple(random.choice(4, 2, replace=False).tolist()) for _ in range(6))})
    graph = Graph.from_arrays(*zip(*edges, strict=True))
    logits = torch.tensor(random.normal(size=len(edges)), requires_grad=True)
    pairs, weights = [(0, 3), (1, 3), (3, 0)], torch.tensor([1.0, -0.6, 0.4])

    ours = path_probabilities(graph, "edge+", torch.tensor(pairs), logits.sigmoid(), worlds=WORLDS, seed=seed)
    theirs = torch.stack([exact(edges, logits.sigmoid(), *pair) for pair in pairs])
    torch.testing.assert_close(ours, theirs, atol=ERROR, rtol=0)
    our_gradient, their_gradient = (torch.autograd.grad((weights * some).sum(), logits)[0] for some in (ours, theirs))
    assert their_gradient.abs().max() > 5 * ERROR
    torch.testing.assert_close(our_gradient, their_gradient, atol=ERROR / 2, rtol=0)


def test_the_gradient_is_of_the_pairs_as_they_were():
    graph, pairs = Graph.from_arrays([0, 1], [1, 2]), np.array([[0, 1]])
    chances = torch.tensor([0.5, 0.25], requires_grad=True)
    result = path_probabilities(graph, "edge", pairs, chances)
    pairs += 1
    result.backward()
    assert (result.dtype, chances.grad.tolist()) == (torch.float32, [1, 0])


@pytest.mark.parametrize("wrong", [[0.5], torch.tensor([1]), torch.tensor([0.5, 0.5]), torch.tensor([np.nan])])
def test_wrong_probabilities_are_named(wrong):
    with pytest.raises((TypeError, ValueError), match=r"^probabilities"):
        path_probabilities(Graph.from_arrays([0], [1]), "edge", [(0, 1)], wrong)


def test_the_example_network_learns_the_hidden_probabilities(capsys):
    runpy.run_path("python/train_network.py")
    first, *_, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert last < first / 4


def test_a_tensor_may_follow_the_rows():
    graph = Graph.from_arrays([1, 0], [2, 1], keep_rows=True)
    chances = torch.tensor([0.25, 1.0], requires_grad=True)
    path_probabilities(graph, "edge edge", [(0, 2)], chances, by_row=True).backward()
    assert chances.grad.tolist() == [1, 0.25]
