"""Dynamic int8 for the CPU.

Each token gets its own scale. With one scale for a whole batch, as in torch's own dynamic quantisation, an item's
score would depend on its neighbours, and one outlying token would round all the others to nothing.
"""

from typing import Any

import torch
from torch import Tensor, nn


def _rows_as_int8(matrix: Tensor) -> tuple[Tensor, Tensor]:
    peak = torch.maximum(matrix.amax(dim=1, keepdim=True), -matrix.amin(dim=1, keepdim=True))
    scale = peak.clamp_(min=1e-12).div_(127)
    return (matrix * scale.reciprocal()).round_().to(torch.int8), scale


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._levels, self._scale = _rows_as_int8(weight.detach().float())
        self._bias = None if bias is None else bias.detach().float()

    @property
    def weight(self) -> Tensor:
        """The matrix that it in effect multiplies by."""
        return self._levels * self._scale

    def forward(self, inputs: Tensor) -> Tensor:
        levels, scale = _rows_as_int8(inputs.reshape(-1, inputs.shape[-1]))
        outputs: Tensor = torch._int_mm(levels, self._levels.t()).float().mul_(scale).mul_(self._scale.t())
        if self._bias is not None:
            outputs += self._bias
        return outputs.reshape(*inputs.shape[:-1], -1)


def quantise(model: Any) -> None:
    """Replaces the body's linear layers. Embeddings and the head stay in float32."""
    for parent in list(model.base_model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child.weight, child.bias))
            elif type(child).__name__ == "Conv1D":  # GPT-2's linear layer, stored transposed
                setattr(parent, name, Int8Linear(child.weight.t().contiguous(), child.bias))
    model.float()
