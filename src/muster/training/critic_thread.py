"""Runs the critic's work on a second thread, beside the actor's."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

from muster.policies.devices import torch_threads


class _AtOnce(Executor):
    """An executor that runs each job immediately, in the calling thread."""

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        done: Future[Any] = Future()
        done.set_result(work(*arguments, **options))
        return done


AT_ONCE = _AtOnce()


@contextmanager
def critic_thread(is_wanted: bool) -> Iterator[Executor]:
    """Yields an executor that runs its jobs in order, on a thread that gets half of torch's threads.

    If that is not wanted, or torch has only one thread, the jobs run immediately in the calling thread.
    """
    half = torch.get_num_threads() // 2
    if not (is_wanted and half):
        yield AT_ONCE
        return
    with torch_threads(half):
        thread = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(half,))
        try:
            yield thread
        finally:
            thread.shutdown(cancel_futures=True)
