"""Compile hot loops with numba, and spread them over the cores. Slow to import: import it late."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba

from evoframe.compiled.kernel_cache import KernelCache

__all__ = ["kernel", "spread"]

Function = TypeVar("Function", bound=Callable[..., Any])

# Waking a thread takes about as long as this many vectorised multiply-adds.
WORK_PER_THREAD = 2_000_000


def kernel(*, allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit` that releases the GIL, divides as NumPy does, and is cached on disk.

    It is compiled again when a kernel that it calls or a constant that it reads has changed, in
    whichever file, and when its cache is damaged.

    Parameters
    ----------
    allocates : bool
        Set it to False for a kernel that creates no arrays. It then compiles faster.
    **options
        Passed on to `numba.njit`.

    Examples
    --------
    >>> @kernel()
    ... def square(x):
    ...     return x * x
    >>> square(3)
    9
    """
    settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
    settings["_nrt"] = allocates

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(cache=False, **settings)(function)
        with suppress(RuntimeError):  # numba found no folder that it may write a cache to
            compiled._cache = KernelCache(function, settings)
        return cast(Function, compiled)

    return compile_lazily


def spread(task: Callable[[slice], object], rows: int, work: float) -> None:
    """Call `task` on slices that cover `range(rows)`, on several threads when that pays.

    Parameters
    ----------
    task : callable
        It takes a slice of the rows. No row's result may depend on how the rows are sliced, and
        it may not call `spread` itself.
    rows : int
        How many rows there are.
    work : float
        Roughly the multiply-adds of all rows together, which decides the number of threads.
        `NUMBA_NUM_THREADS` caps that.

    Examples
    --------
    >>> spread(print, rows=4, work=100)
    slice(0, 4, None)
    """
    threads = min(numba.config.NUMBA_NUM_THREADS, rows, int(work // WORK_PER_THREAD))
    if threads < 2:
        task(slice(0, rows))
        return
    edges = [rows * part // threads for part in range(threads + 1)]
    own, *others = (slice(*ends) for ends in pairwise(edges))
    futures = [_pool(os.getpid()).submit(task, part) for part in others]
    try:
        task(own)
    finally:
        wait(futures)
    for future in futures:
        future.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS - 1, "evoframe")
