"""Chooses the device and the number of threads that networks run on."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from muster.files.errors import InputError


def find_device(name: str) -> torch.device:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    accepted = ["cpu", *["cuda"] * bool(gpus), *gpus]
    if name not in accepted:
        raise InputError(f"device {name!r} is not available here; accepted: {', '.join(accepted)}")
    return torch.device(name)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
