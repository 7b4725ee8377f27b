"""`fewgram export`."""

from pathlib import Path
from typing import Annotated

import typer

from fewgram.cli.options import Encoding, Output
from fewgram.cli.output import require_folder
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
    one_rule: Annotated[
        bool, typer.Option("--one-rule", help="Give JSGF a single public rule, as PocketSphinx needs.")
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
    loaded = load_domain(domain, encoding)
    grammar = loaded.grammar
    inputs = {rule.place.file for rule in grammar.rules} | {each.file for each in grammar.lists.values()}
    require_folder(output, loaded.sentences, *inputs)
    with open_output(output) as stream:
        if suffix == ".txt":
            table_file = symbols or target.with_name(target.stem.removesuffix(".fst") + ".syms")
            require_folder(str(table_file), loaded.sentences, *inputs)
            if table_file.resolve() == target.resolve():
                raise InputError("--symbols must name another file than --output", Place(output))
            arcs, table = writing.to_openfst(grammar, numbers=numbers, superset=superset)
            stream.writelines(piece.encode() for piece in arcs)
            with open_output(table_file) as beside:
                beside.write(table.encode())
        elif suffix == ".pcfg":
            stream.write(writing.to_pcfg(grammar).encode())
        else:
            name = Path(domain if output == "-" else output).stem or "main"
            stream.write(writing.to_jsgf(grammar, name, one_rule=one_rule).encode())
