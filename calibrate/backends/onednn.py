"""oneDNN's matrix multiplies, which torch offers only through operators that it does not document.

They may change with any release of torch. So each is tried on a small matrix first, and if it is missing or its
product is wrong, its caller takes torch's public path.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

Multiply = Callable[[Tensor], Tensor]
ZERO = 128  # the level of an unsigned 8-bit input that stands for 0
_USUAL_ROWS = 512  # weights are laid out for inputs of about this many tokens


def packed_float(weight: Tensor, bias: Tensor | None) -> Multiply:
    """Returns a linear layer's function, with its weights laid out once and not at every call."""
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")


def pack_int8(levels: Tensor) -> Tensor:
    """Lays out 8-bit weights for `multiply_int8`."""
    packed: Tensor = torch.ops.onednn.qlinear_prepack(levels, [_USUAL_ROWS, levels.shape[1]])
    return packed


def unpack_int8(packed: Tensor) -> Tensor:
    return packed.to_dense().t()


def multiply_int8(inputs: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    """Multiplies unsigned 8-bit inputs by packed weights, each row of which has its own scale."""
    zeros = torch.zeros(len(scales), dtype=torch.long)
    product: Tensor = torch.ops.onednn.qlinear_pointwise(
        inputs, 1.0, ZERO, packed, scales.view(-1), zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return product


@cache
def multiplies_floats() -> bool:
    """Says whether `packed_float` works here."""
    return _is_right(lambda inputs, weight: packed_float(weight, None)(inputs))


@cache
def multiplies_int8() -> bool:
    """Says whether the three functions for 8 bits work here."""

    def multiply(inputs: Tensor, weight: Tensor) -> Tensor:
        packed = pack_int8(unpack_int8(pack_int8(weight.to(torch.int8))).contiguous())
        return multiply_int8((inputs + ZERO).to(torch.uint8), packed, torch.ones(len(weight)))

    return _is_right(multiply)


def _is_right(multiply: Callable[[Tensor, Tensor], Tensor]) -> bool:
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False  # its fast kernels are for x86
    inputs, weight = torch.arange(-12.0, 12).view(3, 8), torch.arange(-20.0, 20).view(5, 8)
    try:
        return torch.equal(multiply(inputs, weight), inputs @ weight.t())
    except (AttributeError, RuntimeError, TypeError):
        return False
