"""How kernels are compiled and cached.

Numba's own cache does not notice an edit to a callee in another file, and two processes that fill it at once
can mix up its index. So ours is a folder named by a hash of every source file that a kernel can reach, with a
file for each compiled kernel and no index.
"""

import hashlib
import logging
import pickle
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from beliefscope.errors import InputError
from beliefscope.files import finished

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

LAYERS = "sim", "belief", "agents", "learning"  # those that hold kernels
prange: Callable[[int], range] = numba.prange
# Numba's fallback thread pool aborts the process if two threads enter it at once.
PARALLEL = threading.Lock()


def _cache_folder() -> Path:
    package = Path(__file__).parent
    sources = [Path(__file__), *(file for layer in LAYERS for file in package.glob(f"{layer}/**/*.py"))]
    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {np.__version__}".encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    home = numba.config.CACHE_DIR or platformdirs.user_cache_dir("beliefscope")
    return Path(home) / f"kernels-{digest.hexdigest()[:16]}"


CACHE_FOLDER = _cache_folder()


@cache
def _say_once(message: str) -> None:
    logging.getLogger("beliefscope").warning(message)


class _Cache(NullCache):
    """One kernel's. If it cannot be read or written, that costs only time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__.removeprefix('beliefscope.')}.{function.__name__}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        digest = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode())
        return CACHE_FOLDER / f"{self._name}-{digest.hexdigest()[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            parts = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _say_once("Compiling for first use: up to 30 s. Later starts are quick.")
            return None
        # Compiled code needs only the runtime. Loading the compiler too would add a third of a second.
        rtsys.initialize(context)
        # LLVM calls back into Python for the code, and crashes if Ctrl-C lands there. Other threads get none.
        with ThreadPoolExecutor(1) as sheltered:
            return sheltered.submit(CompileResult._rebuild, context, *parts).result()

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # their addresses hold only in this process
            return
        try:
            CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
            with finished(self._path(signature, result.codegen), force=True) as scratch:
                scratch.write_bytes(serialize.dumps(result._reduce()))
        except (OSError, InputError):
            _say_once(
                f"{CACHE_FOLDER} cannot be written, so every start compiles. Set NUMBA_CACHE_DIR to move it."
            )


class _Entry(CPUDispatcher):
    def __call__(self, *arguments: Any) -> Any:
        """Numba runs Python code to return arrays in a tuple, and reports Ctrl-C there as a SystemError."""
        try:
            return CPUDispatcher.__call__(self, *arguments)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None


def _cached(function: Kernel, **options: Any) -> Kernel:
    dispatcher = numba.njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True, **options)(function)
    dispatcher.__class__, dispatcher._cache = _Entry, _Cache(function)
    return cast(Kernel, dispatcher)


def entry(function: Kernel) -> Kernel:
    """A kernel that Python calls."""
    return _cached(function)


def parallel_entry(function: Kernel) -> Kernel:
    """A kernel that Python calls, holding PARALLEL, and whose `prange` loop uses every core."""
    return _cached(function, parallel=True)


def kernel(function: Kernel) -> Kernel:
    """A kernel that only other kernels call. It cannot allocate, and so counts no references."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Kernel, numba.njit(error_model="numpy", **options)(function))


def driver(function: Kernel) -> Kernel:
    """A generic algorithm that takes kernels as arguments. It is pasted into its caller, which can then be
    cached; compiled apart, it would be compiled again in every process."""
    return cast(Kernel, numba.njit(inline="always")(function))
