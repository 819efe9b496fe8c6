"""Dynamic int8 for the CPU.

Each token gets its own scale. With one scale for a whole batch, as in torch's own dynamic quantisation, an item's
score would depend on its neighbours, and one outlying token would round all the others to nothing.

torch offers an 8-bit multiply with such scales only through oneDNN operators that it does not document. They stay
because they make a linear layer 1.8 to 3.4 times as fast as in float32; docs/models.md has the method. They may change
with any release of torch, so they are tried on a small matrix first. Where they fail, float32 gives the same product.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

_ZERO = 128  # the level of an unsigned 8-bit input that stands for 0
_USUAL_ROWS = 512  # weights are laid out for inputs of about this many tokens
_INPUT_PEAK = 127
# A processor without VNNI adds two products in 16 bits, and silently clips the sum. 2 * 255 * 64 just fits.
# Every processor gets the same range, so that int8 means the same weights everywhere.
_WEIGHT_PEAK = 64


def _packed(levels: Tensor) -> Tensor:
    """Lays out 8-bit weights for `_multiply_packed`."""
    packed: Tensor = torch.ops.onednn.qlinear_prepack(levels, [_USUAL_ROWS, levels.shape[1]])
    return packed


def _multiply_packed(inputs: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    """Multiplies unsigned 8-bit inputs by packed weights, each row of which has its own scale."""
    zeros = torch.zeros(len(scales), dtype=torch.long)
    product: Tensor = torch.ops.onednn.qlinear_pointwise(
        inputs, 1.0, _ZERO, packed, scales.view(-1), zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return product


@cache
def onednn_works() -> bool:
    """Says whether oneDNN's operators are here, are fast here, and give the right product."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False  # its fast kernels are for x86
    inputs, weight = torch.arange(-12.0, 12).view(3, 8), torch.arange(-20.0, 20).view(5, 8)
    try:
        packed = _packed(weight.to(torch.int8))
        product = _multiply_packed((inputs + _ZERO).to(torch.uint8), packed, torch.ones(len(weight)))
        return torch.equal(product, inputs @ weight.t()) and torch.equal(packed.to_dense().t().float(), weight)
    except (AttributeError, RuntimeError, TypeError):
        return False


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
        if onednn_works():
            self._levels = _packed(self._levels)

    @property
    def weight(self) -> Tensor:
        """The matrix that it in effect multiplies by."""
        return (self._levels.to_dense().t() if self._levels.is_mkldnn else self._levels) * self._scale

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scale = _row_scales(rows, _INPUT_PEAK)
        levels = torch.addcmul(torch.tensor(_ZERO + 0.5), rows, scale.reciprocal()).to(torch.uint8)
        outputs = self._multiply(levels).mul_(scale)
        if self._bias is not None:
            outputs += self._bias
        return outputs.reshape(*inputs.shape[:-1], -1)

    def _multiply(self, levels: Tensor) -> Tensor:
        if self._levels.is_mkldnn:
            return _multiply_packed(levels, self._levels, self._scale)
        return (levels.float() - _ZERO) @ self.weight.t()


def quantise(model: Any) -> None:
    """Replaces the body's linear layers. Embeddings and the head stay in float32."""
    for parent in list(model.base_model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child.weight, child.bias))
            elif type(child).__name__ == "Conv1D":  # GPT-2's linear layer, stored transposed
                setattr(parent, name, Int8Linear(child.weight.t().contiguous(), child.bias))
    model.float()
