"""What the examples share: where to save a figure, and how to draw a collision graph."""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np


def save(figure, name):
    """Save into the folder that the command line names."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the plot")
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / f"{name}.png", dpi=110)
    print(f"Wrote {folder / name}.png")


def adjacency(substitutions, literals=None):
    """The collision matrix of rows given by template. `literals` has each template's own."""
    literals = literals or [set()] * len(substitutions)
    rows = [
        (set(row), own) for own, block in zip(literals, substitutions, strict=True) for row in block
    ]
    matrix = np.zeros((len(rows), len(rows)))
    for (i, (symbols, own)), (j, (others, other_own)) in combinations(enumerate(rows), 2):
        matrix[i, j] = matrix[j, i] = bool(symbols & (others | other_own) or others & own)
    return matrix


def draw_graph(axes, matrix, substitutions, title):
    """Rows on a circle, coloured by template."""
    angles = 2 * np.pi * np.arange(len(matrix)) / len(matrix)
    x, y = np.sin(angles), np.cos(angles)
    for i, j in zip(*np.nonzero(np.triu(matrix)), strict=True):
        axes.plot(x[[i, j]], y[[i, j]], color="0.45", linewidth=0.7, zorder=1)
    colours = [f"C{index}" for index, block in enumerate(substitutions) for _ in block]
    axes.scatter(x, y, c=colours, s=22, zorder=2)
    axes.set_title(title, fontsize="medium")
    axes.set_aspect("equal")
    axes.axis("off")
