"""Options that take several numbers, as in `--prune 0 0 1`."""

import re
from typing import Any

from typer.core import TyperCommand

_NUMBERS = re.compile(r"[\d.]+(e-?\d+)?(,[\d.]+(e-?\d+)?)*,?")


class ManyNumbers(TyperCommand):
    """Reads the numbers after a repeatable option as if the option stood before each."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable = {name for option in self.params if option.multiple for name in option.opts}
        spread: list[str] = []
        option = None
        for argument in args:
            if option and _NUMBERS.fullmatch(argument):
                if spread[-1] == option:
                    spread.pop()
                spread += [f"{option}={number}" for number in argument.split(",") if number]
            else:
                option = argument if argument in repeatable else None
                spread.append(argument)
        return super().parse_args(ctx, spread)
