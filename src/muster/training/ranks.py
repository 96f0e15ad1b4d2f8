"""The processes of one run. Under `torchrun` there are several; otherwise all of this does nothing."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from safetensors.numpy import load, save

from muster.policies.devices import find_device
from muster.worlds.contract import Array


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    size: int = 1
    local_size: int = 1  # how many share this machine

    def mean(self, values: Sequence[float]) -> list[float]:
        if self.size == 1:
            return list(values)
        sums = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(sums)
        return (sums / self.size).tolist()

    def gather(self, arrays: Mapping[str, Array]) -> list[Mapping[str, Array]]:
        """Every rank's arrays, which must have the same shapes."""
        if self.size == 1:
            return [arrays]
        own = torch.frombuffer(bytearray(save(dict(arrays))), dtype=torch.uint8)
        parts = [torch.empty_like(own) for _ in range(self.size)]
        dist.all_gather(parts, own)
        return [load(part.numpy().tobytes()) for part in parts]

    def from_first(self, content: bytes) -> bytes:
        """The first rank's bytes on every rank, so that machines need no shared disk."""
        if self.size == 1:
            return content
        length = torch.tensor(len(content))
        dist.broadcast(length, 0)
        buffer = torch.frombuffer(bytearray(content.ljust(int(length) + 1)), dtype=torch.uint8)
        dist.broadcast(buffer, 0)
        return buffer.numpy().tobytes()[:-1]


@contextmanager
def join_ranks(device: str) -> Iterator[Ranks]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Ranks(find_device(device))
        return
    own = find_device(f"cuda:{os.environ['LOCAL_RANK']}" if device == "cuda" else device)
    dist.init_process_group("gloo" if own.type == "cpu" else "cpu:gloo,cuda:nccl")
    try:
        yield Ranks(own, dist.get_rank(), dist.get_world_size(), int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    finally:
        dist.destroy_process_group()
