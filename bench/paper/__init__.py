"""Repeats the experiments of "Link Classification with Probabilistic Graphs". See docs/paper.md."""
