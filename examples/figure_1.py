"""Figure 1 of Guan and Bradic: equal token reuse, different graphs, different margins.

The paper does not list its two schemes, so these are our own. In each, every symbol is in exactly
two rows, so the token frequencies, ρ and the number of shared tokens are the same.
"""

import numpy as np
from matplotlib.figure import Figure
from plotting import adjacency, draw_graph, save

from unseen import TransformerKernel
from unseen.theory import certify_rows

TEMPLATES = {"{a} {b} {a}": "same", "{a} {b} {b}": "different"}
SIZE = 16  # rows of each template


def schemes():
    """The rows of each template, in each scheme."""
    ring = [[(start + i, start + (i + 1) % SIZE) for i in range(SIZE)] for start in (0, SIZE)]
    twins = [
        [(start + i // 2 * 2, start + i // 2 * 2 + 1) for i in range(SIZE)] for start in (0, SIZE)
    ]
    order = [0, 0, *[1, 0] * (SIZE - 2), 1, 1]  # one ring, nearly always changing template
    links = [(i, (i + 1) % len(order)) for i in range(len(order))]
    across = [[link for link, t in zip(links, order, strict=True) if t == own] for own in (0, 1)]
    return {"repeated rows": twins, "a ring in each template": ring, "across templates": across}


def main():
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    print("scheme                    rho  largest degree  share across  centred norm  fresh margin")
    for axes, (name, rows) in zip(figure.subplots(1, 3), schemes().items(), strict=True):
        result = certify_rows(TEMPLATES, rows, kernel=TransformerKernel(beta=2))
        matrix = adjacency(rows)
        across = 2 * matrix[:SIZE, SIZE:].sum() / matrix.sum()
        norm = np.linalg.norm(matrix - matrix.mean(), 2)
        margin = min(template.fresh_margin for template in result.templates)
        print(
            f"{name:24} {result.rho:4.0f} {result.graph.max_degree:15} {across:13.0%} {norm:13.2f} "
            f"{margin:+13.2f}"
        )
        draw_graph(axes, matrix, rows, f"{name}\nρ = {result.rho:.0f}, fresh margin {margin:+.2f}")
    save(figure, "figure_1")


if __name__ == "__main__":
    main()
