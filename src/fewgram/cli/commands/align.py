"""`fewgram align`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewgram.cli.options import AsJson, Encoding
from fewgram.cli.output import report_error, require_folder
from fewgram.cli.recognizing import Acoustic
from fewgram.errors import InputError, Place

if TYPE_CHECKING:
    from fewgram.audio.manifest import Recording
    from fewgram.results import Word

app = typer.Typer()


class Format(StrEnum):
    ctm = "ctm"
    textgrid = "textgrid"
    json = "json"


_TABLES = (".tsv", ".csv", ".xlsx", ".txt")


@app.command()
def align(
    audio: Annotated[
        str, typer.Argument(help="A recording, or a table with the columns path and transcript.")
    ],
    transcript: Annotated[
        str | None, typer.Argument(help="A file with what is said in the recording.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="What is said, instead of a file.")] = None,
    acoustic: Acoustic = None,
    language: Annotated[
        str | None, typer.Option(help="In which to read numbers. By default, the model's.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option(
            "--format", case_sensitive=False, help="By default, as the output's extension says, or ctm."
        ),
    ] = None,
    as_json: AsJson = False,
    output: Annotated[
        str, typer.Option("--output", "-o", help="The file to write; a folder for a table's TextGrids.")
    ] = "-",
    encoding: Encoding = None,
) -> None:
    """Find when each word of a transcript is said."""
    from fewgram.acoustic.loading import load_acoustic
    from fewgram.files import open_output
    from fewgram.progress import track
    from fewgram.recognition import alignment

    suffix = Path(output).suffix.lower().removeprefix(".")
    form = form or (Format.json if as_json else Format.__members__.get(suffix, Format.ctm))
    recordings = _recordings(audio, transcript, text, encoding)
    is_table = transcript is None and text is None
    into_folder = form == Format.textgrid and (
        Path(output).is_dir() or len(recordings) > 1 or (is_table and output != "-" and not suffix)
    )
    if into_folder and (output == "-" or suffix == Format.textgrid or Path(output).is_file()):
        raise InputError("each recording needs its own TextGrid: give --format textgrid -o FOLDER")
    if not into_folder:
        require_folder(output, audio, transcript, acoustic, *(recording.path for recording in recordings))
    model = load_acoustic(acoustic)
    results: dict[str, str] = {}
    for name, recording in track(_by_name(recordings).items(), "Aligning"):
        try:
            words = alignment.align(model, recording.path, recording.transcript, language)
            results[name] = _shown(words, name, recording.path, form)
        except InputError as error:
            report_error(error if error.place else InputError(error.message, recording.place))
    if into_folder:
        Path(output).mkdir(parents=True, exist_ok=True)
        files = {str(Path(output, f"{name}.TextGrid")): shown for name, shown in results.items()}
    else:
        files = {output: "".join(results.values())} if results else {}
    for file, shown in files.items():
        with open_output(file) as stream:
            stream.write(shown.encode(errors="backslashreplace"))
    if len(results) < len(recordings):
        raise typer.Exit(1)


def _recordings(
    audio: str, transcript: str | None, text: str | None, encoding: str | None
) -> "list[Recording]":
    from fewgram.audio.manifest import Recording, read_manifest
    from fewgram.files import read_text

    if transcript is None and text is None and Path(audio).suffix.lower() in _TABLES:
        return read_manifest(audio, encoding)
    if (transcript is None) == (text is None):
        raise InputError("give the recording's transcript once: as a file after it, or as --text")
    said = text if transcript is None else read_text(transcript, encoding)
    return [Recording(Path(audio), said or "", None, Place(audio))]


def _by_name(recordings: "list[Recording]") -> "dict[str, Recording]":
    """By their file names, after their line numbers if the names alone would clash."""
    clash = len({recording.path.stem.casefold() for recording in recordings}) < len(recordings)
    return {f"{one.place.line}-{one.path.stem}" if clash else one.path.stem: one for one in recordings}


def _shown(words: "list[Word]", name: str, path: Path, form: Format) -> str:
    from fewgram.audio.reading import stated_seconds
    from fewgram.recognition.timings import to_ctm, to_textgrid

    if form == Format.json:
        return (
            json.dumps({"file": str(path), "words": [word._asdict() for word in words]}, ensure_ascii=False)
            + "\n"
        )
    return to_ctm(words, name) if form == Format.ctm else to_textgrid(words, stated_seconds(path))
