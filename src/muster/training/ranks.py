"""The processes of one run. Under `torchrun` there are several; otherwise all of this does nothing."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module

import torch
import torch.distributed as dist
from safetensors.numpy import load, save

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.policies.devices import find_device

READ, REFUSED = b"+", b"-"  # the first byte of a message in `from_first`


@dataclass(frozen=True)
class Ranks:
    """This process's place among the processes of a run, and the ways to exchange data with the others."""

    device: torch.device
    rank: int = 0
    size: int = 1
    local_size: int = 1  # the number of processes that share this process's machine

    def mean(self, values: Sequence[float]) -> list[float]:
        if self.size == 1:
            return list(values)
        sums = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(sums)
        return (sums / self.size).tolist()

    def gather(self, arrays: Mapping[str, Array]) -> list[Mapping[str, Array]]:
        """Returns every rank's arrays, which must have the same shapes."""
        if self.size == 1:
            return [arrays]
        own = torch.frombuffer(bytearray(save(dict(arrays))), dtype=torch.uint8)
        parts = [torch.empty_like(own) for _ in range(self.size)]
        dist.all_gather(parts, own)
        return [load(part.numpy().tobytes()) for part in parts]

    def from_first(self, read: Callable[[], bytes]) -> bytes:
        """Has the first rank `read`, and gives every rank its bytes or its error. So no shared disk is needed."""
        if self.size == 1:
            return read()
        try:
            message = READ + (read() if self.rank == 0 else b"")
        except InputError as error:
            message = REFUSED + str(error).encode()
        length = torch.tensor(len(message))
        dist.broadcast(length, 0)
        buffer = torch.frombuffer(bytearray(message.ljust(int(length))), dtype=torch.uint8)
        dist.broadcast(buffer, 0)
        message = buffer.numpy().tobytes()
        if message.startswith(REFUSED):
            raise InputError(message.removeprefix(REFUSED).decode())
        return message.removeprefix(READ)

    def on(self, device: str) -> "Ranks":
        shared = device == "cuda" and self.size > 1
        return replace(self, device=find_device(f"cuda:{os.environ['LOCAL_RANK']}" if shared else device))


@contextmanager
def join_ranks() -> Iterator[Ranks]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Ranks(torch.device("cpu"))
        return
    # An optimiser would import this later, and its default arguments would then keep the group alive.
    # The group's threads would outlast Python, and at times abort the process as it ends.
    import_module("torch.distributed.nn")
    dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() and dist.is_nccl_available() else "gloo")
    try:
        yield Ranks(
            torch.device("cpu"), dist.get_rank(), dist.get_world_size(), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        )
    finally:
        dist.destroy_process_group()
