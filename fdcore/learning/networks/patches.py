"""Patches and a prototype token, through one Transformer layer and a GRU."""

import torch
from torch import Tensor, nn

N_PATCHES = 31  # each a sixteenth of the window, overlapping by half


class PrototypeToken(nn.Module):
    """Features of shape (n_windows, n_features) in, their embedded distances to the cluster centres out."""

    mean: Tensor
    spread: Tensor
    centres: Tensor

    def __init__(self, n_features: int, clusters: int, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(n_features))
        self.register_buffer("spread", torch.ones(n_features))
        self.register_buffer("centres", torch.zeros(clusters, n_features))
        self.linear = nn.Linear(clusters, width)

    def forward(self, features: Tensor) -> Tensor:
        z = (features - self.mean) / self.spread
        return self.linear(torch.linalg.vector_norm(z[:, None] - self.centres, dim=2))


class Tokens(nn.Module):
    """Each row holds a window's patches and then its features. Shape (n_windows, n_tokens, width) out."""

    def __init__(self, patch_size: int, width: int, prototype: PrototypeToken | None) -> None:
        super().__init__()
        self.linear, self.prototype = nn.Linear(patch_size, width), prototype
        self.positions = nn.Parameter(0.02 * torch.randn(N_PATCHES, width))

    def forward(self, x: Tensor) -> Tensor:
        end = N_PATCHES * self.linear.in_features
        tokens = self.linear(x[:, :end].unflatten(1, (N_PATCHES, -1))) + self.positions
        return tokens if self.prototype is None else torch.cat((tokens, self.prototype(x[:, end:])[:, None]), dim=1)


Dropout = nn.Dropout


class EncoderLayer(nn.TransformerEncoderLayer):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, 2 * width, dropout=0.0, batch_first=True)
        self.self_attn.dropout = dropout


class LastState(nn.Module):
    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, units, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.gru(tokens)[0][:, -1]


class MeanToken(nn.Module):
    """What stands in for the GRU when it is left out."""

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens.mean(dim=1)
