"""Dynamic int8 for the CPU.

Each token gets its own scale. With one scale for a whole batch, as in torch's own dynamic quantisation, an item's
score would depend on its neighbours, and one outlying token would round all the others to nothing.
"""

from typing import Any

import torch
from torch import Tensor, nn

from calibrate.backends import onednn

_INPUT_PEAK = 127
# A processor without VNNI adds two products in 16 bits, and silently clips the sum. 2 * 255 * 64 just fits.
# Every processor gets the same range, so that int8 means the same weights everywhere.
_WEIGHT_PEAK = 64


def _row_scales(matrix: Tensor, levels: int) -> Tensor:
    peak = torch.maximum(matrix.amax(dim=1, keepdim=True), -matrix.amin(dim=1, keepdim=True))
    return peak.clamp_(min=1e-12).div_(levels)


class Int8Linear(nn.Module):
    """A linear layer whose weights and inputs are rounded to 8 bits."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        weight = weight.detach().float()
        self._scale = _row_scales(weight, _WEIGHT_PEAK)
        self._levels = (weight / self._scale).round_().to(torch.int8)
        self._bias = None if bias is None else bias.detach().float()
        if onednn.multiplies_int8():
            self._levels = onednn.pack_int8(self._levels)

    @property
    def weight(self) -> Tensor:
        """The matrix that it in effect multiplies by."""
        return (onednn.unpack_int8(self._levels) if self._levels.is_mkldnn else self._levels) * self._scale

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scale = _row_scales(rows, _INPUT_PEAK)
        levels = torch.addcmul(torch.tensor(onednn.ZERO + 0.5), rows, scale.reciprocal()).to(torch.uint8)
        outputs = self._multiply(levels).mul_(scale)
        if self._bias is not None:
            outputs += self._bias
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _multiply(self, levels: Tensor) -> Tensor:
        if self._levels.is_mkldnn:
            return onednn.multiply_int8(levels, self._levels, self._scale)
        return (levels.float() - onednn.ZERO) @ self.weight.t()


def quantise(model: Any) -> None:
    """Replaces the body's linear layers. Embeddings and the head stay in float32."""
    for parent in list(model.base_model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child.weight, child.bias))
            elif type(child).__name__ == "Conv1D":  # GPT-2's linear layer, stored transposed
                setattr(parent, name, Int8Linear(child.weight.t().contiguous(), child.bias))
    model.float()
