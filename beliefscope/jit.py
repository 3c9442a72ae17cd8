"""How kernels are compiled and cached.

Numba's cache does not notice an edit to a callee in another file, so ours lives in a folder named by a
hash of every source file that a kernel can reach.
"""

import hashlib
import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

LAYERS = "sim", "belief", "agents", "learning"  # those that hold kernels
prange: Callable[[int], range] = numba.prange
# Numba's fallback thread pool aborts the process if two threads enter it at once.
PARALLEL = threading.Lock()


def _cache_folder() -> Path:
    package = Path(__file__).parent
    sources = sorted(
        [Path(__file__), *(file for layer in LAYERS for file in package.glob(f"{layer}/**/*.py"))]
    )
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("beliefscope")) / f"kernels-{digest}"


CACHE_FOLDER = _cache_folder()


class _AnnouncingCache(FunctionCache):
    """Says so, once, when a kernel is not in the cache, since the wait that follows is long."""

    announced = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = super().load_overload(signature, context)
        if found is None and not _AnnouncingCache.announced:
            _AnnouncingCache.announced = True
            logging.getLogger("beliefscope").warning(
                "Compiling for first use: up to 30 s. Later starts are quick."
            )
        return found


def _cached(function: Kernel, **options: Any) -> Kernel:
    dispatcher = numba.njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True, **options)(function)
    # The folder is read when the cache is made, so the importing program's setting can go straight back.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        dispatcher._cache = _AnnouncingCache(function)
    finally:
        numba.config.CACHE_DIR = theirs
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
