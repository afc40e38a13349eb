"""Learns how reliable a cable is from its length and age, seeing only whether far-apart stations were connected."""

import numpy as np
import torch

import probpath
from probpath.torch import path_probabilities

PATTERN = "cable{1,3}"
torch.manual_seed(0)
random = np.random.default_rng(0)

sources, targets = random.integers(0, 100, (2, 250))
graph = probpath.Graph.from_arrays(sources, targets, labels="cable", undirected=True)
length_and_age = torch.rand(graph.edge_count, 2)
hidden_truth = torch.sigmoid(4 - length_and_age @ torch.tensor([5.0, 2.0]))

pairs = random.choice(graph.nodes()["node"], (3000, 2))
pairs = pairs[probpath.query(graph, PATTERN, pairs).probability > 0]
connected = torch.bernoulli(path_probabilities(graph, PATTERN, pairs, hidden_truth))

network = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1), torch.nn.Sigmoid())
optimizer = torch.optim.Adam(network.parameters(), lr=0.05)
for step in range(121):
    reliability = network(length_and_age).squeeze(1)
    if step % 40 == 0:
        print(f"step {step}: the cables' probabilities are off by {(reliability - hidden_truth).abs().mean():.2f}")
    predicted = path_probabilities(graph, PATTERN, pairs, reliability, seed=step)
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(predicted, connected).backward()
    optimizer.step()
