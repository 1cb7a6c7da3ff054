"""Distances between next-token laws, each taken along the last axis."""

import numpy as np
from scipy.special import rel_entr

from unseen.arrays import Floats


def divergence(law: Floats, other: Floats) -> Floats:
    """KL(law ‖ other), which rounding never takes below 0."""
    return np.maximum(rel_entr(law, other).sum(axis=-1), 0)


def total_variation(law: Floats, other: Floats) -> Floats:
    """Half of the ℓ₁ distance."""
    return abs(law - other).sum(axis=-1) / 2


def logit_size(law: Floats) -> Floats:
    """The largest centred logit in absolute value. Infinite if some token is impossible."""
    return np.where((law > 0).all(axis=-1), abs(centred_logits(law)).max(axis=-1), np.inf)


def logit_distance(law: Floats, other: Floats) -> Floats:
    """The Euclidean distance of centred logits. Unequal laws with a zero are infinitely far."""
    distance = np.linalg.norm(centred_logits(law) - centred_logits(other), axis=-1)
    finite = ((law > 0) & (other > 0)).all(axis=-1) | (abs(law - other) < 1e-15).all(axis=-1)
    return np.where(finite, distance, np.inf)


def centred_logits(law: Floats) -> Floats:
    """The logits with mean 0. They mean nothing for a law with a zero."""
    logits = np.log(np.where(law > 0, law, 1))
    return logits - logits.mean(axis=-1, keepdims=True)
