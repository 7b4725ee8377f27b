"""`fewgram transcribe`."""

import json
import logging
from collections import Counter
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fewgram.cli.options import AsJson, Encoding
from fewgram.cli.output import report_error, require_folder
from fewgram.cli.recognizing import (
    Acoustic,
    Beam,
    Hotwords,
    Lists,
    Lm,
    LmWeight,
    SearchOptions,
    Strict,
    WordBonus,
    named_files,
)
from fewgram.errors import InputError, Place

if TYPE_CHECKING:
    from fewgram.recognition.recognizer import Recognizer
    from fewgram.results import Transcript

app = typer.Typer()
_log = logging.getLogger(__name__)


class Format(StrEnum):
    text = "text"
    json = "json"
    srt = "srt"
    vtt = "vtt"


_SUFFIXES = {".json": Format.json, ".jsonl": Format.json, ".srt": Format.srt, ".vtt": Format.vtt}
_SOUND_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".mp4", ".ogg", ".opus", ".webm")


@app.command()
def transcribe(
    audio: Annotated[list[str], typer.Argument(help="Recordings: WAV, FLAC, MP3, M4A, Ogg and more.")],
    lm: Lm = None,
    strict: Strict = False,
    acoustic: Acoustic = None,
    lists: Lists = None,
    hotwords: Hotwords = None,
    nbest: Annotated[int, typer.Option(min=1, help="How many readings to give.")] = 1,
    rescore: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A second model that chooses among the best readings.")
    ] = None,
    as_json: AsJson = False,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default, as the output's extension says, or text.")
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", help="The file to write; a folder for several subtitle files.")
    ] = "-",
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers run the acoustic model."),
    ] = None,
    lm_weight: LmWeight = None,
    word_bonus: WordBonus = None,
    beam: Beam = None,
    encoding: Encoding = None,
) -> None:
    """Write down what is said in recordings."""
    from fewgram.files import open_output

    if as_json and form not in (None, Format.json):
        raise InputError(f"--json and --format {form} ask for different things")
    form = form or (Format.json if as_json else _SUFFIXES.get(Path(output).suffix.lower(), Format.text))
    subtitle_files = _subtitle_files(audio, output, form)
    if not subtitle_files:
        _check_output(output, [*audio, lm, hotwords, rescore, acoustic, *named_files(lists).values()])
    options = SearchOptions(strict, lists, hotwords, lm_weight, word_bonus, beam, encoding)
    failures = 0
    with ExitStack() as stack:
        stream = None if subtitle_files else stack.enter_context(open_output(output))
        remote, workers = None, None
        if scheduler:
            from fewgram.acoustic.remote import on_cluster

            remote, workers = stack.enter_context(on_cluster(scheduler, acoustic))
        recognizer = options.recognizer(lm, remote or acoustic, rescore)
        for index, result in enumerate(recognizer.transcribe_all(audio, nbest, workers)):
            if isinstance(result, InputError):
                report_error(result if result.place else InputError(result.message, Place(audio[index])))
                failures += 1
                continue
            if not result[0].words:
                _log.info("%s: no words were heard", audio[index])
            if form == Format.text:
                shown = _as_text(result, f"{audio[index]}\t" if len(audio) > 1 else "", strict)
            else:
                shown = _as_data(recognizer, result, audio[index], form, nbest)
            with ExitStack() as one_file:
                target = stream or one_file.enter_context(open_output(subtitle_files[index]))
                target.write(shown.encode(errors="backslashreplace"))
                target.flush()
        if failures == len(audio):
            # Raised in here, so that an earlier output file is not replaced by an empty one.
            raise typer.Exit(1)
    if failures:
        raise typer.Exit(1)


def _subtitle_files(audio: list[str], output: str, form: Format) -> list[str]:
    """One for each recording if `output` is a folder of subtitles; otherwise none."""
    is_folder, is_subtitles = Path(output).is_dir() or output.endswith("/"), form in (Format.srt, Format.vtt)
    if is_folder and not is_subtitles:
        raise InputError("a folder takes subtitles only: name a file, or give --format srt", Place(output))
    if not is_subtitles or (len(audio) == 1 and not is_folder):
        return []
    if output == "-" or Path(output).suffix.lower() in _SUFFIXES:
        raise InputError(f"each recording needs its own subtitle file: give --format {form} -o FOLDER")
    files = [str(Path(output, f"{Path(recording).stem}.{form}")) for recording in audio]
    file, uses = Counter(file.casefold() for file in files).most_common(1)[0]
    if uses > 1:
        raise InputError(f"{uses} recordings have the same name, and would all be written to {file}")
    Path(output).mkdir(parents=True, exist_ok=True)
    return files


def _check_output(output: str, inputs: list[str | None]) -> None:
    # `-o *.wav` makes the first recording the output.
    if Path(output).suffix.lower() in _SOUND_SUFFIXES:
        raise InputError("this is a recording's name; choose another for the output", Place(output))
    require_folder(output, *filter(None, inputs))


def _as_text(readings: "list[Transcript]", prefix: str, strict: bool) -> str:
    def verdict(reading: "Transcript") -> str:
        if not reading.match:
            return "no match"
        slots = ", ".join(f"{name}={value}" for name, value in reading.match.slots.items())
        return f"{reading.match.rule}({slots})"

    return "".join(prefix + r.text + (f"\t{verdict(r)}" if strict else "") + "\n" for r in readings)


def _as_data(recognizer: "Recognizer", readings: "list[Transcript]", file: str, form: Format, n: int) -> str:
    from fewgram.recognition.records import transcript_record
    from fewgram.recognition.subtitles import to_srt, to_vtt

    if form != Format.json:
        return (to_srt if form == Format.srt else to_vtt)(recognizer.written(readings[0].words))
    record = {"file": file, **transcript_record(recognizer, readings[0])}
    if n > 1:
        record["nbest"] = [transcript_record(recognizer, one) | {"score": one.score} for one in readings]
    return json.dumps(record, ensure_ascii=False) + "\n"
