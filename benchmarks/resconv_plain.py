"""The residual autoencoder computed the plain way, from the same weights, to check and time the fast one against."""

import torch
from torch import Tensor
from torch.nn import functional

from fdcore.learning.networks.residual import POOLS, Autoencoder, Block, Encoder


def _conv(layer: torch.nn.Module, x: Tensor) -> Tensor:
    return functional.conv1d(x, layer.weight.flatten(2), layer.bias, padding="same")


def _block(block: Block, x: Tensor) -> Tensor:
    shortcut = x if isinstance(block.shortcut, torch.nn.Identity) else _conv(block.shortcut, x)
    return functional.selu(_conv(block.second, functional.selu(_conv(block.first, x))) + shortcut)


def plain_levels(encoder: Encoder, x: Tensor) -> list[Tensor]:
    levels = [functional.max_pool1d(functional.selu(_conv(encoder.stages[0], x)), POOLS[0])]
    for block, pool in zip(encoder.stages[1:], POOLS[1:], strict=True):
        levels.append(functional.max_pool1d(_block(block, levels[-1]), pool))
    return levels


def plain_reconstruction(autoencoder: Autoencoder, x: Tensor) -> Tensor:
    *levels, y = plain_levels(autoencoder.encoder, x)
    for block, pool, level in zip(autoencoder.blocks, POOLS[:0:-1], levels[::-1], strict=True):
        y = _block(block, functional.interpolate(y, scale_factor=pool)) + level
    return _conv(autoencoder.output, functional.interpolate(y, scale_factor=POOLS[0]))
