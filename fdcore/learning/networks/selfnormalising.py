"""The self-normalising convolutional network (SNN) of Chang, Wang, Xiao and Wang, for 16 by 16 images."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fdcore.learning.networks.base import Network
from fdcore.learning.networks.residual import ACTIVATIONS, lecun_normal

SIDE, N_FEATURES, _KERNEL = 16, 256, 5


class ImageFeatures(nn.Module):
    """Two convolutions, each pooled, and a dense layer. Shape (n, n_channels, 16, 16) in, (n, 256) out."""

    def __init__(self, n_channels: int, widths: tuple[int, int], activation: str, dropout: float) -> None:
        super().__init__()
        self.first = nn.Conv2d(n_channels, widths[0], _KERNEL, padding=_KERNEL // 2)
        self.second = nn.Conv2d(*widths, _KERNEL, padding=_KERNEL // 2)
        self.dense = nn.Linear(widths[1] * (SIDE // 4) ** 2, N_FEATURES)
        self.activation = ACTIVATIONS[activation]()
        # Alpha dropout keeps the mean and variance that SELU relies on.
        self.dropout = nn.AlphaDropout(dropout) if activation == "selu" else nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        for convolution in (self.first, self.second):
            # Every activation is monotonic, so pooling first gives the same result from fewer values.
            x = self.dropout(self.activation(functional.max_pool2d(convolution(x), 2)))
        return self.activation(self.dense(x.flatten(1)))


def image_network(features: ImageFeatures, n_classes: int) -> Network:
    """Put on `features` the softmax head that trains them, and draw the first weights of both."""
    network = Network(features, nn.Sequential(features.dropout, nn.Linear(N_FEATURES, n_classes)))
    lecun_normal(network)
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
