"""How far the size of the kernel's design moves the fresh margins of a data set.

python benchmarks/kernel_accuracy.py DATA
"""

import sys

import numpy as np

import unseen


def fresh_margins(kernel):
    result = unseen.audit(sys.argv[1], kernel=kernel)
    return np.array([template.fresh_margin for template in result.templates]), result.model


default, model = fresh_margins("transformer")
reference, *others = (
    fresh_margins(unseen.TransformerKernel(order=model.order, design_points=points))[0]
    for points in (16_384, 256, 32)
)
print(f"At 16,384 points the margins run from {reference.min():.2f} to {reference.max():.2f}.")
print("| design points | median difference | largest |\n|--:|--:|--:|")
for points, margins in zip((model.design_points, 256, 32), (default, *others), strict=True):
    differences = np.abs(margins - reference)
    print(f"| {points:,} | {np.median(differences):.2f} | {differences.max():.2f} |")
