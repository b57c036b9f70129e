"""Maximum mean discrepancy (MMD) between the features of two domains."""

import torch
from torch import Tensor

_KERNELS = 5
_BANDWIDTH_ROWS = 1000


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Shapes (n, d) and (m, d) in, (n, m) out."""
    return torch.addmm(a.square().sum(1, keepdim=True) + b.square().sum(1), a, b.T, alpha=-2).clamp_min(0)


def median_bandwidth(features: Tensor) -> float:
    """The median squared distance between rows, or 1 when most of them coincide."""
    apart = torch.pdist(features[:: 1 + len(features) // _BANDWIDTH_ROWS]).square()
    median = float(apart.median()) if len(apart) else 0.0
    return median if median > 1e-12 else 1.0


def gaussian_kernels(a: Tensor, b: Tensor, bandwidth: float) -> Tensor:
    """The mean of exp(-d² / (bandwidth × 2ʲ)) over j = -2 … 2, shape (n, m)."""
    # Each kernel is the square of the next wider one, so one exponential serves all five.
    total = kernel = torch.exp(squared_distances(a, b) / (-bandwidth * 2 ** (_KERNELS // 2)))
    for _ in range(_KERNELS - 1):
        kernel = kernel * kernel
        total = total + kernel
    return total / _KERNELS


class Discrepancy:
    """MMD² from fixed source features, averaged over groups: the classes for class-wise MMD, one group for global.

    The estimator is the biased one, because the unbiased one is undefined for a single sample.
    """

    def __init__(self, source: Tensor, groups: Tensor, bandwidth: float) -> None:
        self.source, self.bandwidth, self.groups = source, bandwidth, groups.unique()
        self.shares = self._shares(groups)
        members = [source[groups == group] for group in self.groups]
        self.within_source = torch.stack([gaussian_kernels(own, own, bandwidth).mean() for own in members])

    def __call__(self, target: Tensor, groups: Tensor) -> Tensor:
        """Groups that the target lacks are left out of the mean."""
        shares = self._shares(groups)
        within = shares @ gaussian_kernels(target, target, self.bandwidth)
        across = self.shares @ gaussian_kernels(self.source, target, self.bandwidth)
        each = self.within_source + ((within - 2 * across) * shares).sum(1)
        return each[shares.any(1)].mean()

    def _shares(self, groups: Tensor) -> Tensor:
        """Shape (n_groups, n_rows): multiplying by it takes each group's mean."""
        members = (self.groups[:, None] == groups).to(self.source.dtype)
        return members / members.sum(1, keepdim=True).clamp_min(1)
