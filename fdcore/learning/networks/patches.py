"""Patches and a prototype token, and the Transformer layer that they go through."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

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


class Dropout(nn.Module):
    """Dropout that cuts each random 64-bit number into four draws: on a CPU, drawing is most of its cost."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.share):
            return x
        draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64, device=x.device).random_(-(2**63), None)
        uniform = draws.view(torch.int16)[: x.numel()].view(x.shape).to(x.dtype)
        return x * uniform.ge_(2**16 * (self.share - 0.5)).mul_(1 / (1 - self.share))


class EncoderLayer(nn.TransformerEncoderLayer):
    """The standard layer, twice as wide inside, with dropout on its attention weights alone.

    Its own `forward` would use the slow dropout, and copy the tokens to and from another layout several times.
    """

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, 2 * width, dropout=0.0, batch_first=True)
        self.attention_dropout = Dropout(dropout)

    def forward(self, src: Tensor, *_: object, **__: object) -> Tensor:
        own = self.self_attn
        # Three products, since the gradient of one would have to be gathered from three pieces.
        query, key, value = (
            linear(src, weight, bias).unflatten(2, (own.num_heads, -1)).transpose(1, 2).flatten(0, 1)
            for weight, bias in zip(own.in_proj_weight.chunk(3), own.in_proj_bias.chunk(3), strict=True)
        )
        weights = self.attention_dropout(torch.bmm(query * own.head_dim**-0.5, key.mT).softmax(dim=2))
        mixed = torch.bmm(weights, value).unflatten(0, (len(src), -1)).transpose(1, 2).flatten(2)
        x = self.norm1(own.out_proj(mixed) + src).flatten(0, 1)
        return self.norm2(self.linear2(self.linear1(x).relu_()).add_(x)).view_as(src)


class MeanToken(nn.Module):
    """What stands in for the GRU when it is left out."""

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens.mean(dim=1)
