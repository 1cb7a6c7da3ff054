"""Theorem H.2 of Guan and Bradic: the kernel (H.1) of a sampled network tends to K_trans."""

import numpy as np
from matplotlib.figure import Figure
from plotting import save

from unseen import FiniteTransformer, TransformerKernel
from unseen.theory import kernel_matrix

TEXTS = ["a b a", "a b b", "c d c", "a c a", "b a b"]
WIDTHS = np.array([32, 64, 128, 256, 512])
NETWORKS = 12


def main():
    limit = kernel_matrix(TEXTS, r"\w", TransformerKernel())
    errors = np.empty((len(WIDTHS), NETWORKS))
    for (row, seed), _ in np.ndenumerate(errors):
        width = int(WIDTHS[row])
        network = FiniteTransformer(width=width, heads=width // 8, head_width=width // 8, seed=seed)
        errors[row, seed] = np.abs(kernel_matrix(TEXTS, r"\w", network) - limit).mean()
    means, radii = errors.mean(axis=1), 2.2 * errors.std(axis=1, ddof=1) / np.sqrt(NETWORKS)
    for width, mean, radius in zip(WIDTHS, means, radii, strict=True):
        print(f"width {width:4}: mean error {mean:.3f} ± {radius:.3f}")
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.errorbar(WIDTHS, means, radii, fmt="o", label=f"{NETWORKS} networks, 95% t interval")
    axes.loglog(WIDTHS, means[0] * np.sqrt(WIDTHS[0] / WIDTHS), "--", label="1/√width")
    axes.set(xlabel="width (heads and head width are an eighth of it)", ylabel="mean |K̂ − K|")
    axes.set_xticks(WIDTHS, WIDTHS)
    axes.set_xticks([], minor=True)
    axes.legend()
    save(figure, "finite_width")


if __name__ == "__main__":
    main()
