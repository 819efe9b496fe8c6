"""Spares a model work whose result is never read, and on a CPU does the rest in a faster way."""

from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_NAME = "sdpa_in_blocks"
# A CPU with AMX, Intel's unit for matrices, attends quickest in bfloat16 and in large blocks. On others that have
# bfloat16, float32 is the quicker.
_HAS_AMX = bool(torch.cpu.get_capabilities().get("amx_bf16"))
_BLOCK = 256 if _HAS_AMX else 64


def take_shortcuts(model: Any, *, sees_whole_past: bool) -> None:
    """Changes a model as far as its architecture is known. Afterwards only the last position's logits are right."""
    if head := model.get_output_embeddings():
        head.register_forward_pre_hook(lambda _, inputs: _copied(inputs[0]))
    if not (sees_whole_past and model.config.model_type in ("llama", "mistral", "qwen2", "qwen3")):
        return
    layers = model.base_model.layers
    if model.device.type == "cpu":
        AttentionInterface.register(_NAME, _attend_in_blocks)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        model.set_attn_implementation(_NAME)
        for layer in layers if model.config.hidden_act == "silu" else ():
            layer.mlp = _InPlaceMlp(layer.mlp)
        layers[-1].self_attn.o_proj.register_forward_pre_hook(_last_position)
    layers[-1].mlp.register_forward_pre_hook(_last_position)


def _last_position(module: Any, inputs: tuple[Tensor]) -> tuple[Tensor]:
    """Keeps the only position of the last layer that is read. Its keys and values are made before this step."""
    return (_copied(inputs[0][:, -1:]),)


def _copied(positions: Tensor) -> Tensor:
    """To multiply a mere slice in bfloat16, torch would copy the whole matrix of weights for each row of the batch."""
    return positions.clone(memory_format=torch.contiguous_format)


def _attend_in_blocks(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Computes attention for blocks of queries, each with only the keys that it may see.

    After a cached prefix torch needs an explicit mask, and then computes every score before it masks half of them.
    """
    length, past = query.shape[2], key.shape[2] - query.shape[2]
    if attention_mask is None or length == 1:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    is_quick = _HAS_AMX and query.dtype == torch.bfloat16
    queries, keys, values = (part if is_quick else part.float() for part in (query, key, value))

    def attend(start: int, end: int) -> Tensor:
        return torch.nn.functional.scaled_dot_product_attention(
            queries[:, :, start:end],
            keys[:, :, : past + end],
            values[:, :, : past + end],
            attn_mask=attention_mask[:, :, start:end, : past + end],
            scale=options.get("scaling"),
            enable_gqa=True,
        ).transpose(1, 2)

    if module.layer_idx == module.config.num_hidden_layers - 1:
        return attend(length - 1, length).to(query.dtype).expand(-1, length, -1, -1), None
    blocks = [attend(start, min(start + _BLOCK, length)) for start in range(0, length, _BLOCK)]
    return torch.cat(blocks, dim=1).to(query.dtype), None


class _InPlaceMlp(torch.nn.Module):
    """A gated feed-forward layer that makes two large tensors where the usual one makes four."""

    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate_proj, self.up_proj, self.down_proj = mlp.gate_proj, mlp.up_proj, mlp.down_proj

    def forward(self, inputs: Tensor) -> Any:
        gate = torch.nn.functional.silu(self.gate_proj(inputs), inplace=True)
        return self.down_proj(gate.mul_(self.up_proj(inputs)))
