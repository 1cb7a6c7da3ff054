"""Remark 6.1 of Guan and Bradic: a dense block of collisions whose signed weights cancel.

Beside the remark's residual R stands the transformer's own Δ on the same rows. It does not cancel,
because a shared symbol never lowers the kernel there.
"""

import numpy as np
from matplotlib.figure import Figure
from plotting import save

from unseen import TransformerKernel
from unseen.theory import kernel_matrix

PAIRS = ["ab", "ac", "db", "dc"]


def ledger():
    """R of the remark, and Δ between the rows u v u and the rows s t t."""
    residual = np.array([[int(u == s) - int(v == t) for s, t in PAIRS] for u, v in PAIRS])
    texts = [f"{u} {v} {u}" for u, v in PAIRS] + [f"{s} {t} {t}" for s, t in [*PAIRS, "xy"]]
    gram = kernel_matrix(texts, r"\w", TransformerKernel(beta=2))
    return residual, gram[:4, 4:8] - gram[0, 8]


def main():
    residual, delta = ledger()
    print(f"R: {np.count_nonzero(residual)} of 16 entries, row sums {residual.sum(axis=1)}")
    print(f"Δ: {np.sum(np.abs(delta) > 1e-9)} of 16 entries, row sums {delta.sum(axis=1).round(3)}")
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = {
        "R, the signed residual": residual,
        "C, its support": abs(residual),
        "Δ at β = 2": delta,
    }
    for axes, (title, values) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        limit = 1.6 * np.abs(values).max()
        axes.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit)
        for (i, j), value in np.ndenumerate(values):
            axes.text(j, i, f"{round(value, 2) + 0:g}", ha="center", va="center")
        axes.set_xticks(range(4), [s + t + t for s, t in PAIRS])
        axes.set_yticks(range(4), [u + v + u for u, v in PAIRS])
        axes.set_title(title)
    save(figure, "remark_6_1")


if __name__ == "__main__":
    main()
