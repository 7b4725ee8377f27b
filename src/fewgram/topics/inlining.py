"""A decorator for the steps of a sampler's innermost loop."""

from typing import Any, cast

from fewgram.jit import Function, subkernel


def inlined(function: Function) -> Function:
    """A `subkernel` that is compiled into its caller. Passing its arrays took a third of a token's time."""
    step: Any = subkernel(function)
    step.targetoptions["forceinline"] = True
    return cast(Function, step)
