"""The options of the commands that recognise speech."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fewgram.errors import InputError

if TYPE_CHECKING:
    from fewgram.acoustic.model import AcousticModel
    from fewgram.recognition.recognizer import Recognizer
    from fewgram.scoring import LanguageModel

Lm = Annotated[str | None, typer.Option(metavar="MODEL_OR_DOMAIN", help="The language model or domain.")]
Acoustic = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A Hugging Face CTC model's name or folder, or an HMM's file.",
        show_default="nvidia/parakeet-ctc-0.6b",
    ),
]
Strict = Annotated[bool, typer.Option("--strict", help="Accept only sentences of the grammar.")]
Lists = Annotated[
    list[str] | None,
    typer.Option("--list", metavar="NAME=FILE", help="Replace a word list of the model for this run."),
]
Hotwords = Annotated[str | None, typer.Option(metavar="FILE", help="Phrases to prefer, one a line.")]
LmWeight = Annotated[float | None, typer.Option(help="How much the language model counts.")]
WordBonus = Annotated[float | None, typer.Option(help="Added to the score for each word.")]
Beam = Annotated[float | None, typer.Option(help="How far below the best a hypothesis may lie, in nats.")]


@dataclass(frozen=True)
class SearchOptions:
    strict: bool
    lists: list[str] | None
    hotwords: str | None
    lm_weight: float | None
    word_bonus: float | None
    beam: float | None
    encoding: str | None

    def recognizer(
        self,
        lm: "LanguageModel[Any] | str | None",
        acoustic: "AcousticModel | str | None",
        rescore: str | None = None,
    ) -> "Recognizer":
        from fewgram.recognition.recognizer import Recognizer

        return Recognizer(
            lm,
            acoustic=acoustic,
            strict=self.strict,
            lists=named_files(self.lists),
            hotwords=Path(self.hotwords) if self.hotwords else (),
            rescore=rescore,
            lm_weight=self.lm_weight,
            word_bonus=self.word_bonus,
            beam=self.beam,
            encoding=self.encoding,
        )


def named_files(assignments: list[str] | None) -> dict[str, str]:
    """The values of `--list`."""
    files = {}
    for assignment in assignments or ():
        name, _, file = assignment.partition("=")
        if not (name and file):
            raise InputError(f"--list takes NAME=FILE, such as drug=today.txt, not '{assignment}'")
        if name in files:
            raise InputError(f"--list names '{name}' twice; put its entries in one file")
        files[name] = file
    return files
