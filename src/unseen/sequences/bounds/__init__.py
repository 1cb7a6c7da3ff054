"""Bounds on the losses: the paper's in `paper`, and ours for chains in `chain`."""
