"""Kernels on rows of tokens, and their tables over matchings of slots."""

from unseen.symbols.kernels.equality import EqualityKernel
from unseen.symbols.kernels.finite_width import FiniteTransformer
from unseen.symbols.kernels.protocol import Kernel
from unseen.symbols.kernels.transformer import TransformerKernel

__all__ = ["EqualityKernel", "FiniteTransformer", "Kernel", "TransformerKernel"]
