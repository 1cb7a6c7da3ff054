"""Autoregressive processes, after Yüksel and Flammarion, and the statistics of scored text."""
