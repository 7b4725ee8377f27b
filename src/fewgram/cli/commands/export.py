"""`fewgram export`."""

from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.options import Encoding, Output
from fewgram.errors import InputError, Place

app = typer.Typer()


@app.command()
def export(
    domain: Annotated[str, typer.Argument(help="A folder, a grammar file or a built-in name.")],
    output: Output,
    symbols: Annotated[
        Path | None,
        typer.Option(help="Where OpenFst's symbol table goes; beside the output, as .syms, if unsaid."),
    ] = None,
    numbers: Annotated[bool, typer.Option("--numbers", help="Label arcs with numbers, as k2 needs.")] = False,
    superset: Annotated[
        bool, typer.Option("--superset", help="Let the automaton accept more than the grammar, if it must.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Write a grammar as JSGF (.jsgf), OpenFst text (.fst.txt) or in Chomsky normal form (.pcfg)."""
    from fewgram.domain.folder import load_domain
    from fewgram.files import open_output
    from fewgram.grammar import writing

    target = Path(output)
    suffix = target.suffix.lower()
    if output != "-" and suffix not in (".jsgf", ".gram", ".txt", ".pcfg"):
        raise InputError("the name must end in .jsgf, .fst.txt or .pcfg", Place(output))
    grammar = load_domain(domain, encoding).grammar
    if any(Path(rule.place.file).resolve() == target.resolve() for rule in grammar.rules if not rule.is_part):
        raise InputError("the grammar is read from this file. Choose another name", Place(output))
    with open_output(output) as stream:
        if suffix == ".txt":
            arcs, table = writing.to_openfst(grammar, numbers=numbers, superset=superset)
            stream.write(arcs.encode())
            with open_output(
                symbols or target.with_name(target.stem.removesuffix(".fst") + ".syms")
            ) as beside:
                beside.write(table.encode())
        elif suffix == ".pcfg":
            stream.write(writing.to_pcfg(grammar).encode())
        else:
            stream.write(
                writing.to_jsgf(grammar, Path(domain if output == "-" else output).stem or "main").encode()
            )
