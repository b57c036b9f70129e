"""Where networks run, on how many threads, and with which random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def to_device(array: np.ndarray) -> Tensor:
    """A copy, since arrays from a model file are read-only."""
    return torch.tensor(np.ascontiguousarray(array), device=device())


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain much from a second thread, and on busy cores it slows them many times."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Initial weights and dropout can only draw on torch's global generator, so it is seeded and then put back."""
    with one_thread(), torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
