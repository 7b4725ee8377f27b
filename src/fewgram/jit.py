"""The project's Numba decorators."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from fewgram\.([\w.]+) import", re.MULTILINE)
_PACKAGE = Path(__file__).parent


def kernel(function: Function) -> Function:
    """Compile `function` on first use, without the GIL, and keep the machine code on disk."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # Numba raises when it finds no writable folder; each process then compiles for itself.
    with suppress(RuntimeError):
        dispatcher._cache = _SourceKeyedCache(function)
    return cast(Function, dispatcher)


def subkernel(function: Function) -> Function:
    """Compile a step that only kernels call, which allocates nothing and returns no array.

    It counts no references, so passing it arrays and tuples of arrays is free.
    """
    compile_step = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    return cast(Function, compile_step(function))


class _SourceKeyedCache(FunctionCache):  # type: ignore[misc]
    """Numba watches a kernel's own file only, but its code embeds callees from other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        digest = _source_digest(Path(function.__code__.co_filename))
        self._cache_file = IndexDataCacheFile(
            self._cache_path, f"{self._impl.filename_base}.{digest}", source_stamp=digest
        )

    def load_overload(self, signature: object, context: object) -> object:
        # Numba's own version first imports its whole compiler, which adds 0.3 s to every command.
        rtsys.initialize(context)
        compiled = None
        with self._guard_against_spurious_io_errors():
            compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce_compiling()
        return compiled


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info("Compiling for this processor. Later runs skip this step.")


@cache
def _source_digest(module: Path) -> str:
    """A digest of `module` and of every fewgram module that it imports, however indirectly."""
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    modules = [module]
    for path in modules:
        source = path.read_bytes()
        digest.update(source)
        for name in _OWN_IMPORT.findall(source):
            imported = _PACKAGE.joinpath(*name.decode().split(".")).with_suffix(".py")
            if imported not in modules and imported.exists():
                modules.append(imported)
    return digest.hexdigest()[:16]
