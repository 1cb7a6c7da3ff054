"""Sequential metric entropies C(ε) with explicit constants (Definition 3.3 and Appendix I).

Each counts the ε-separated points that fit in the class, so it also bounds a cover of any subset,
such as the stable models, by the subset's own members.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unseen.errors import InputError
from unseen.settings import check_count, check_number

Entropy = Callable[[float], float]


@dataclass(frozen=True)
class Layer:
    """A map with `parameters` numbers, in a ball of `radius` under some norm.

    Its outputs move by at most `parameter_lipschitz` times a move of the parameters, and by
    `input_lipschitz` times a move of its inputs. Inputs and outputs are measured by the largest
    Euclidean norm over positions.
    """

    parameters: int
    radius: float
    parameter_lipschitz: float
    input_lipschitz: float = 0.0

    def __post_init__(self) -> None:
        check_count("parameters", self.parameters, least=1)
        for name in ("radius", "parameter_lipschitz", "input_lipschitz"):
            check_number(name, getattr(self, name), positive=False, example=1)


def stack_entropy(layers: Sequence[Layer]) -> Entropy:
    """The entropy of layers applied in turn. Each gets a share of ε in proportion to its size.

    Entropies add, as Appendix I says, but only after the later layers have magnified each error.
    """
    if not layers:
        raise InputError("The stack is empty. Give it one layer or more.")
    total, magnified, terms = sum(layer.parameters for layer in layers), 0.0, []
    for layer in reversed(layers):
        # In logarithms, as deep stacks overflow.
        reach = _log(2 * layer.radius * layer.parameter_lipschitz * total / layer.parameters)
        terms.append((layer.parameters, reach + magnified))
        magnified += _log(layer.input_lipschitz)

    def entropy(accuracy: float) -> float:
        check_number("accuracy", accuracy, positive=True, example=0.01)
        return sum(size * _softplus(reach - math.log(accuracy)) for size, reach in terms)

    return entropy


def lipschitz_entropy(parameters: int, radius: float, lipschitz: float) -> Entropy:
    """p·log(1 + 2·radius·lipschitz/ε), for logits that are Lipschitz in p numbers (E.8)."""
    return stack_entropy([Layer(parameters, radius, lipschitz)])


def table_entropy(vocabulary: int, order: int, logit_bound: float) -> Entropy:
    """The entropy of order-k tables whose centred logits lie in ±`logit_bound`."""
    free = vocabulary**order * (vocabulary - 1)
    return lipschitz_entropy(free, logit_bound * math.sqrt(vocabulary), 1)


def attention_layer(width: int, weight_bound: float, input_norm: float = 1.0) -> Layer:
    """Self-attention whose Q, K and V have spectral norm at most `weight_bound`.

    Its outputs have norm at most `weight_bound` · `input_norm`. One-hot tokens have norm 1.
    """
    sharpness = 1 + 2 * (weight_bound * input_norm) ** 2
    return Layer(3 * width**2, weight_bound, input_norm * sharpness, weight_bound * sharpness)


def attention_entropy(width: int, weight_bound: float, layers: int = 1) -> Entropy:
    """The entropy of `layers` self-attention layers on one-hot tokens. It does not depend on T."""
    check_count("layers", layers, least=1)
    return stack_entropy(
        [attention_layer(width, weight_bound, weight_bound**depth) for depth in range(layers)]
    )


def _log(value: float) -> float:
    return math.log(value) if value else -math.inf


def _softplus(value: float) -> float:
    return max(value, 0) + math.log1p(math.exp(-abs(value)))
