"""A short list of tasks, kept sorted by a key."""

from muster.arithmetic import Array
from muster.kernels.compiled import inner


@inner
def rank(tasks: Array, keys: Array, count: int, task: int, key: float) -> None:
    """Adds a task to the first `count`, lowest key first."""
    while count and keys[count - 1] > key:
        tasks[count], keys[count] = tasks[count - 1], keys[count - 1]
        count -= 1
    tasks[count], keys[count] = task, key
