"""Groups of options that several commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from unseen import settings
from unseen.errors import InputError

Json = Annotated[bool, Parameter(name="--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, Parameter(help="Fixes the draws.")]


@Parameter(name="*", group="Reading the data")
@dataclass(frozen=True)
class Reading:
    """How to read the data.

    Parameters
    ----------
    text
        A column of text; repeat it for several. Inferred if left out.
    label
        The column of labels. Inferred if left out.
    no_label
        The data has no labels.
    symbols
        A Python regular expression. Each match is one symbol. Discovered if left out.
    symbols_file
        A file that lists the symbols: TOML, or one a line.
    """

    text: list[str] | None = None
    label: str | None = None
    no_label: bool = False
    symbols: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    symbols_file: Path | None = None

    def arguments(self) -> dict[str, Any]:
        """The same choices, as the library's functions take them."""
        if self.no_label and self.label is not None:
            raise InputError("Both --label and --no-label were given. Pass only one.")
        return {
            "text": self.text,
            "label": False if self.no_label else self.label,
            "symbols": self.symbols,
            "symbols_file": self.symbols_file,
        }


@Parameter(name="*", group="The model")
@dataclass(frozen=True)
class Model:
    """The classifier whose margins are reported.

    Parameters
    ----------
    kernel
        The classifier's kernel.
    activation
        The transformer's activation.
    beta
        How sharp the transformer's attention is.
    gamma
        How much the transformer weighs positions.
    ridge
        The penalty on the classifier's size.
    """

    kernel: Literal["transformer", "equality"] = "transformer"
    activation: Literal["relu", "erf", "gelu"] = "relu"
    beta: float = settings.BETA
    gamma: float = settings.GAMMA
    ridge: float = settings.RIDGE

    def arguments(self) -> dict[str, Any]:
        """The same choices, as the library's functions take them."""
        return asdict(self)


INFERRED, DEFAULT_MODEL = Reading(), Model()
