"""Worker pools, which run the evaluations. The choice of pool never changes the candidates."""

from concurrent.futures import Executor, ThreadPoolExecutor

from evoframe.core.errors import UsageError
from evoframe.engine.options import RunOptions
from evoframe.engine.pools.base import Piece, Pool
from evoframe.engine.pools.executors import ExecutorPool, ThreadPool
from evoframe.engine.pools.processes import ProcessPool
from evoframe.engine.pools.serial import SerialPool

__all__ = ["Piece", "Pool", "open_pool"]


def open_pool(options: RunOptions) -> Pool:
    pool = _choose(options)
    pool.durable, pool.observed = options.out is not None, bool(options.observers)
    pool.repeatable = not options.asynchronous
    return pool


def _choose(options: RunOptions) -> Pool:
    executor = options.executor
    if executor is None and options.scheduler is None:
        alone = options.workers == 1 and options.timeout is None
        return SerialPool() if alone else ProcessPool(options.workers, options.timeout)
    if options.workers != 1:
        other = "a scheduler" if executor is None else "an executor"
        raise UsageError(
            f"Give workers or {other}, not both: workers={options.workers} starts local "
            f"processes, and {other} has its own."
        )
    if options.timeout is not None:
        raise UsageError(
            "A timeout needs workers that evoframe can end, and it cannot end threads, or the "
            "workers of an executor or of Dask. Use the option workers, or drop the timeout."
        )
    # Not at the top, since it brings asyncio, which is slow to import.
    from evoframe.engine.pools.cluster import DaskPool

    if options.scheduler is not None:
        if executor is not None:
            raise UsageError("Give an executor or a scheduler, not both.")
        return DaskPool.connect(options.scheduler)
    if hasattr(executor, "get_executor"):
        return DaskPool(executor)
    if isinstance(executor, Executor):
        return (ThreadPool if isinstance(executor, ThreadPoolExecutor) else ExecutorPool)(executor)
    raise UsageError(
        f"executor= takes a concurrent.futures.Executor or a Dask client, not {executor!r}."
    )
