"""The residual convolutional autoencoder (Res-Conv-AE-Net) of Zhang, Cheng and Shao, and its classifier.

Between layers a signal has shape (n_windows, n_channels, 1, length) with the channels last in memory, for which the
CPU's convolution and pooling kernels are much faster than for plain one-dimensional tensors.
"""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from fdcore.learning.networks.base import Network

ACTIVATIONS: dict[str, type[nn.Module]] = {"selu": nn.SELU, "relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}
WIDTHS, POOLS = (16, 32, 32, 64), (4, 4, 2, 2)  # ours, like the kernel and the dense layer: the tables are not at hand
STRIDE = math.prod(POOLS)  # an input's length is a multiple of this
_WIDE, _DENSE, _FOLD = 65, 128, 16


class WideConv(nn.Module):
    """Upsampling by repetition, then a convolution of width 65 that keeps the length.

    With a single channel on one side, vector units would idle. So runs of 16 samples are folded into the channels
    and the taps rearranged to match, which gives the same sums. The upsampling is folded into the taps too.
    """

    placing: Tensor

    def __init__(self, n_in: int, n_out: int, upsample: int = 1) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(n_out, n_in, _WIDE)), nn.Parameter(torch.zeros(n_out))
        runs, phases = torch.arange(_WIDE // _FOLD + 1), torch.arange(_FOLD)
        tap = _FOLD * runs[:, None] + phases - phases[:, None, None]  # by output phase, run and input phase
        placing = (tap[..., None] == torch.arange(_WIDE)).float().unflatten(2, (-1, upsample)).sum(3)
        self.register_buffer("placing", placing, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        n_out, (_, n_runs, n_phases, _) = len(self.bias), self.placing.shape
        taps = torch.einsum("prqk,oik->porqi", self.placing, self.weight).reshape(_FOLD * n_out, 1, n_runs, -1)
        folded = _refolded(x, n_phases * x.shape[1])
        y = functional.conv2d(folded, taps.permute(0, 3, 1, 2), self.bias.repeat(_FOLD), padding=(0, n_runs // 2))
        return _refolded(y, n_out)


def _refolded(x: Tensor, n_channels: int) -> Tensor:
    """Trade length for channels. With the channels last in memory, nothing is copied."""
    return x.permute(0, 2, 3, 1).reshape(len(x), 1, -1, n_channels).permute(0, 3, 1, 2)


class Block(nn.Module):
    """f(x) + x, or f(x) alone when not `residual`. The caller applies the last activation."""

    def __init__(self, n_in: int, n_out: int, activation: str, *, residual: bool) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(n, n_out, (1, 3), padding=(0, 1)) for n in (n_in, n_out))
        self.activation = ACTIVATIONS[activation]()
        self.shortcut = (nn.Identity() if n_in == n_out else nn.Conv2d(n_in, n_out, 1)) if residual else None

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.activation(self.first(x)))
        return y if self.shortcut is None else y.add_(self.shortcut(x))


class Encoder(nn.Module):
    """Shape (n_windows, n_channels, length) in, and the outputs of E0 to E3 out."""

    def __init__(self, n_channels: int, activation: str, *, residual: bool) -> None:
        super().__init__()
        blocks = [Block(n_in, n_out, activation, residual=residual) for n_in, n_out in pairwise(WIDTHS)]
        self.stages = nn.ModuleList([WideConv(n_channels, WIDTHS[0]), *blocks])
        self.activation = ACTIVATIONS[activation]()

    def forward(self, x: Tensor) -> list[Tensor]:
        levels = [x.unsqueeze(2)]
        for stage, pool in zip(self.stages, POOLS, strict=True):
            # Every activation is monotonic, so pooling first gives the same result from fewer values.
            levels.append(self.activation(functional.max_pool2d(stage(levels[-1]), (1, pool))))
        return levels[1:]


class Autoencoder(nn.Module):
    """An encoder with its decoder, D3 to D0. Without `residual` it has no skip connections either."""

    def __init__(self, encoder: Encoder, n_channels: int, activation: str, *, residual: bool) -> None:
        super().__init__()
        self.encoder, self.skips = encoder, residual
        self.blocks = nn.ModuleList(Block(a, b, activation, residual=residual) for a, b in pairwise(WIDTHS[::-1]))
        self.output = WideConv(WIDTHS[0], n_channels, upsample=POOLS[0])
        self.activation = ACTIVATIONS[activation]()
        lecun_normal(self.blocks, self.output)

    def forward(self, x: Tensor) -> Tensor:
        *levels, y = self.encoder(x)
        for block, pool, level in zip(self.blocks, POOLS[:0:-1], levels[::-1], strict=True):
            y = self.activation(block(functional.interpolate(y, scale_factor=(1.0, float(pool)))))
            y = y + level if self.skips else y
        return self.output(y).squeeze(2)


class Features(nn.Module):
    """The encoder, self-attention over its positions, and the dense layer."""

    def __init__(self, n_channels: int, length: int, activation: str, *, residual: bool, attention: bool) -> None:
        super().__init__()
        self.encoder = Encoder(n_channels, activation, residual=residual)
        self.attention = nn.Linear(WIDTHS[-1], 3 * WIDTHS[-1]) if attention else None
        self.dense = nn.Sequential(nn.Linear(length // STRIDE * WIDTHS[-1], _DENSE), ACTIVATIONS[activation]())

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.encoder(x)[-1].squeeze(2).mT
        if self.attention is not None:
            query, key, value = self.attention(tokens).chunk(3, dim=2)
            tokens = (query @ key.mT / math.sqrt(WIDTHS[-1])).softmax(dim=2) @ value
        return self.dense(tokens.flatten(1))


def classifier_network(features: Features, n_classes: int, activation: str, dropout: float) -> Network:
    """Put the head on `features`, and draw the first weights of both."""
    # Alpha dropout keeps the mean and variance that SELU relies on.
    dropping = nn.AlphaDropout(dropout) if activation == "selu" else nn.Dropout(dropout)
    network = Network(features, nn.Sequential(dropping, nn.Linear(_DENSE, n_classes)))
    lecun_normal(network)
    return network


def lecun_normal(*modules: nn.Module) -> None:
    for name, values in (named for module in modules for named in module.named_parameters()):
        if name.endswith("bias"):
            nn.init.zeros_(values)
        else:
            nn.init.normal_(values, std=values[0].numel() ** -0.5)
