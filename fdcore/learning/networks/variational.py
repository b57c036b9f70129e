"""The semi-supervised variational autoencoder (SemiVAE) of Sun, Fu, Chen and Jiang, and the terms of its loss.

Images have their channels last in memory, for which the CPU's convolution and pooling kernels are much faster.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

SHRINK = 4  # by the two poolings: both sides of an image are multiples of this


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """From the standard normal, for each row (Kingma and Welling 2014)."""
    return 0.5 * (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1)


def sampled(mean: Tensor, log_variance: Tensor) -> Tensor:
    return mean + (0.5 * log_variance).exp() * torch.randn_like(mean)


def _convolutions(*widths: int) -> nn.ModuleList:
    layers = nn.ModuleList(nn.Conv2d(widths[i], widths[i + 1], 3, padding=1) for i in range(len(widths) - 1))
    return layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


class Encoder(nn.Module):
    """Shape (n_windows, n_channels, rows, columns) in, the latent means out."""

    def __init__(self, shape: tuple[int, int, int], width: int, latent: int) -> None:
        super().__init__()
        n_channels, rows, columns = shape
        self.layers = _convolutions(n_channels, width, width, 2 * width, 2 * width)
        self.dense = nn.Linear(2 * width * rows * columns // SHRINK**2, 2 * latent)

    def posterior(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The means and the logarithms of the variances."""
        x = x.contiguous(memory_format=torch.channels_last)
        for index, layer in enumerate(self.layers):
            # Pooling before ReLU gives the same result from a quarter of the values.
            x = (functional.max_pool2d(layer(x), 2) if index % 2 else layer(x)).relu_()
        mean, log_variance = self.dense(x.permute(0, 2, 3, 1).flatten(1)).chunk(2, dim=1)
        # Far outside any useful variance, but an extreme window cannot overflow the exponential.
        return mean, log_variance.clamp_max(20)

    def forward(self, x: Tensor) -> Tensor:
        return self.posterior(x)[0]


class Decoder(nn.Module):
    """The encoder's mirror. At stride 1 a transposed convolution is a convolution with its taps reversed."""

    def __init__(self, shape: tuple[int, int, int], width: int, latent: int) -> None:
        super().__init__()
        n_channels, rows, columns = shape
        self.smallest = (rows // SHRINK, columns // SHRINK, 2 * width)
        self.dense = nn.Linear(latent, 2 * width * rows * columns // SHRINK**2)
        self.layers = _convolutions(2 * width, 2 * width, width, width, n_channels)

    def forward(self, z: Tensor) -> Tensor:
        x = self.dense(z).relu().unflatten(1, self.smallest).permute(0, 3, 1, 2)
        first, second, third, last = self.layers
        x = second(upsampled_convolution(x, first).relu_()).relu_()
        return last(upsampled_convolution(x, third).relu_())


def upsampled_convolution(x: Tensor, layer: Any) -> Tensor:
    """Doubling by repetition, then the 3 × 3 `layer`. Taps that meet the same value are added first, which leaves a
    transposed convolution of stride 2 with 4 products for each output instead of 9.
    """
    merging = x.new_tensor([[0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0]])
    taps = torch.kron(merging, merging) @ layer.weight.permute(1, 2, 3, 0).flatten(1, 2)
    taps = taps.unflatten(1, (4, 4)).permute(0, 3, 1, 2)
    return functional.conv_transpose2d(x, taps, layer.bias, stride=2, padding=1)
