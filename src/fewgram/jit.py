"""The project's Numba decorators."""

import hashlib
import logging
import pickle
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from fewgram\.([\w.]+) import", re.MULTILINE)
_PACKAGE = Path(__file__).parent


def kernel(function: Function) -> Function:
    """Compile `function` on first use, without the GIL, and keep the machine code on disk."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    dispatcher._cache = _CodeCache(function)
    return cast(Function, dispatcher)


def subkernel(function: Function) -> Function:
    """Compile a step that only kernels call, which allocates nothing and returns no array.

    It counts no references, so passing it arrays and tuples of arrays is free.
    """
    compile_step = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    return cast(Function, compile_step(function))


class _CodeCache(NullCache):  # type: ignore[misc]
    """A file for each signature, named by all that its code depends on.

    Numba's own cache watches a kernel's file only, though the code embeds callees from other files. It also
    numbers its files in an index, so two first runs at once can give one signature the other's code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._sources = _source_digest(Path(function.__code__.co_filename))

    def load_overload(self, signature: object, context: Any) -> object:
        # Numba's cache would import its whole compiler here, which adds 0.3 s to every command.
        rtsys.initialize(context)
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            if self._store:
                stored = self._file(signature, context.codegen()).read_bytes()
                return self._store.rebuild(context, pickle.loads(stored))
        _announce_compiling()
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        if not (self._store and self._store.check_cachable(compiled)):
            return
        file = self._file(signature, compiled.codegen)
        unfinished = file.with_suffix(f".{secrets.token_hex(4)}")
        # On a full disk the work goes on, and the next run compiles again.
        with suppress(OSError):
            try:
                unfinished.write_bytes(dumps(self._store.reduce(compiled)))
                unfinished.replace(file)
            finally:
                unfinished.unlink(missing_ok=True)

    @cached_property
    def _store(self) -> Any:
        """None where no folder is writable. Each process then compiles for itself."""
        with suppress(RuntimeError):
            return CompileResultCacheImpl(self._function)
        return None

    def _file(self, signature: object, codegen: Any) -> Path:
        identity = (self._sources, numba.__version__, codegen.magic_tuple(), signature)
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
        return Path(self._store.locator.get_cache_path(), f"{self._store.filename_base}.{digest}.nbc")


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
    return digest.hexdigest()
