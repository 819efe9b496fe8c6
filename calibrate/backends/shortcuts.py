"""Spares a model work whose result is never read.

After a cached prefix torch needs an explicit mask, and then computes every score before it masks half of them.
Taking the queries in blocks, each with only the keys that it may see, gives the same result for less.
"""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from calibrate.backends.hardware import cpu_has_bfloat16, cpu_has_onednn

_NAME = "sdpa_in_blocks"
_BLOCK = 192


def _in_blocks(module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any) -> tuple[Any, None]:
    length, past = query.shape[2], key.shape[2] - query.shape[2]
    if attention_mask is None or length == 1:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    queries, keys, values = query.float(), key.float(), value.float()  # faster here even than native bfloat16
    blocks = []
    for start in range(0, length, _BLOCK):
        end = min(start + _BLOCK, length)
        blocks.append(
            torch.nn.functional.scaled_dot_product_attention(
                queries[:, :, start:end],
                keys[:, :, : past + end],
                values[:, :, : past + end],
                attn_mask=attention_mask[:, :, start:end, : past + end],
                scale=options.get("scaling"),
                enable_gqa=True,
            ).transpose(1, 2)
        )
    return torch.cat(blocks, dim=1).to(query.dtype), None


class _PackedLinear(torch.nn.Module):
    """A linear layer on oneDNN, with its weights laid out once and not at every call.

    torch's default for float32 is MKL, which on AMD processors leaves AVX-512 unused.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._weight, self._bias = torch.ops.mkldnn._reorder_linear_weight(linear.weight.data, 512), linear.bias

    def forward(self, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "none", [], "")


def _pack_linear_layers(model: Any) -> None:
    fast = model.dtype == torch.float32 or (model.dtype == torch.bfloat16 and cpu_has_bfloat16())
    if fast and cpu_has_onednn():
        for parent in list(model.base_model.modules()):
            for name, child in parent.named_children():
                if type(child) is torch.nn.Linear:
                    setattr(parent, name, _PackedLinear(child))


def take_shortcuts(model: Any) -> None:
    """Only for architectures that are known to be plain. Afterwards only the last position's logits are right."""
    if model.config.model_type not in ("llama", "mistral", "qwen2", "qwen3"):
        return
    # No later layer reads the last one's other positions, and the keys and values are made before this step.
    model.base_model.layers[-1].mlp.register_forward_pre_hook(lambda module, inputs: (inputs[0][:, -1:],))
    if model.device.type == "cpu":
        AttentionInterface.register(_NAME, _in_blocks)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        model.set_attn_implementation(_NAME)
        _pack_linear_layers(model)
