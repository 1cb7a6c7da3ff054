"""The options of `score`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from unseen.data.files import FilePath
from unseen.data.options import AnswerReading, Data
from unseen.models.options import Model
from unseen.models.scoring.options import ContextOptions
from unseen.options import Option, Writing

TEXTS = Option(
    "A table, text files or a folder. In Python, also a data set in memory, or a list of any of "
    "these.",
    Path,
    flag="TEXT",
    positional=True,
    repeated=True,
)


@dataclass(frozen=True, kw_only=True)
class Scoring(ContextOptions, AnswerReading):
    """Reading the data."""

    cluster_by: Annotated[
        str | None,
        Option(
            "A field whose equal values mark documents that are not independent, such as an author."
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(Writing, Scoring):
    """What to score."""

    model: Annotated[
        Model,
        Option(
            "A causal model or a PEFT adapter, by its Hugging Face NAME, NAME@REVISION or folder; "
            "or module:function. In Python, also a loaded (model, tokenizer), or a function from "
            "a list of texts to each text's log-probabilities of tokens.",
            str,
            positional=True,
        ),
    ] = field(kw_only=False)
    data: Annotated[Data, TEXTS] = field(kw_only=False)
    save: Annotated[
        FilePath | None,
        Option("A .jsonl file for each document's score. A stopped run goes on from it.", Path),
    ] = None
