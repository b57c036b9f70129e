"""The last state of a GRU.

On a CPU, `nn.GRU` records a dozen small operations for each token, and the bookkeeping costs more than the sums. Here
a token takes five operations forwards and two backwards. The weights and the results are those of `nn.GRU`.
"""

from typing import Any

import torch
from torch import Tensor, nn


class LastState(nn.Module):
    """Shape (n_windows, n_tokens, width) in, (n_windows, units) out."""

    def __init__(self, width: int, units: int) -> None:
        super().__init__()
        self.cell = nn.GRUCell(width, units)

    def forward(self, tokens: Tensor) -> Tensor:
        cell = self.cell
        # With the windows last, each gate of each token is one block of memory.
        driven = nn.functional.linear(tokens, cell.weight_ih, cell.bias_ih).permute(1, 2, 0)
        return _Recurrence.apply(driven, cell.weight_hh, cell.bias_hh).T


class _Recurrence(torch.autograd.Function):
    """`driven` is the input's part of the reset, update and new gates, shape (n_tokens, 3 × units, n_windows)."""

    @staticmethod
    def forward(ctx: Any, driven: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        (n_tokens, _, n_windows), units = driven.shape, weight.shape[1]
        gates = driven.clone(memory_format=torch.contiguous_format)
        squashed, (reset, update, recalled) = gates[:, : 2 * units], gates.split(units, dim=1)
        new = recalled.clone()
        recalled.zero_()  # the state's part of the new gate is kept apart, as the reset gate scales only that
        gates += bias[:, None]
        states = driven.new_zeros(n_tokens + 1, units, n_windows)
        state = states[0]
        for all_gates, both, r, z, from_state, n, following in zip(
            gates, squashed, reset, update, recalled, new, states[1:], strict=True
        ):
            all_gates.addmm_(weight, state)
            both.sigmoid_()
            state = torch.lerp(n.addcmul_(r, from_state).tanh_(), state, z, out=following)
        ctx.save_for_backward(weight, reset, update, recalled, new, states[:-1])
        return state.clone()

    @staticmethod
    def backward(ctx: Any, by_state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight, reset, update, recalled, new, before = ctx.saved_tensors
        units, renewed, backwards = weight.shape[1], 1 - update, weight.T
        # Each gradient at a token is that of its state times a factor, and the factors need no loop.
        by_new = renewed * (1 - new * new)
        by_recalled = by_new * reset
        by_reset, by_update = by_recalled * recalled * (1 - reset), (before - new) * update * renewed
        factors = torch.stack((by_reset, by_update, by_recalled, by_new, update), dim=1)
        by_gates = factors[:, :3].flatten(1, 2)
        for every, gates, kept in reversed(list(zip(factors, by_gates, factors[:, 4], strict=True))):
            every.mul_(by_state)
            by_state = kept.addmm_(backwards, gates)
        by_driven = torch.cat((by_gates[:, : 2 * units], factors[:, 3]), dim=1)
        return by_driven, torch.bmm(by_gates, before.mT).sum(dim=0), by_gates.sum(dim=(0, 2))
