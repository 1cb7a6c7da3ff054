"""What every trainable network shares: a recipe to rebuild it, and a repeatable start."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

# Torch's random state and its count of threads belong to the whole process.
_PROCESS = threading.RLock()


class Network(nn.Module):
    """A module that its class and `recipe`, the keywords it was built with, can rebuild.

    `tokens` spells its tokens in order, where they have names.
    """

    def __init__(self, **recipe: Any) -> None:
        super().__init__()
        self.recipe = recipe
        self.tokens: tuple[str, ...] = ()

    def tensor(self, array: NDArray[Any]) -> Tensor:
        """An array, on this network's device."""
        return torch.tensor(np.ascontiguousarray(array), device=next(self.parameters()).device)


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seed torch's CPU generator and use one thread, so that sums keep their order.

    Networks are built on the CPU and then moved, so they start alike on every device. Other
    threads wait their turn, and the caller's settings are put back afterwards.
    """
    with _PROCESS, torch.random.fork_rng(devices=[]):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
