"""Preparation of a network for fast inference on its device."""

from typing import Any

import torch
from torch import Tensor, nn

from trustnet.models.hardware import cpu_flags
from trustnet.models.int8 import quantise_linear_layers
from trustnet.models.network import Backbone, cast_backbones

# Model types of transformers whose attention is no more than `_attend`.
_PLAIN_ATTENTION = ("bert", "xlm-roberta", "siglip", "chinese_clip")
_LARGE_VOCABULARY = 100_000
_MIN_INT8_WIDTH = 768  # in narrower layers, rounding the inputs costs more than int8 gains over bfloat16


def prepare_for_inference(
    network: nn.Module, device: torch.device, dtype: torch.dtype, int8: bool = False
) -> nn.Module:
    """Move a network to a device in eval mode, and lower the precision of its backbones.

    Args:
        network: Changed in place, and returned.
        device: Where it will run.
        dtype: The floating-point type of its backbones.
        int8: Whether to quantise their linear layers, which then pass no gradient.
    """
    has_bfloat16 = device.type == "cpu" and dtype == torch.bfloat16 and "avx512_bf16" in cpu_flags()
    tables = _set_aside_embeddings(network, dtype) if device.type == "cpu" else {}
    backbones = cast_backbones(network, dtype)
    for table, weight in tables.items():
        table.weight.data = weight
    for backbone in backbones:
        if int8:
            quantise_linear_layers(backbone, _MIN_INT8_WIDTH if has_bfloat16 else 0)
        if has_bfloat16 and "amx_bf16" not in cpu_flags():
            _unfuse_attention(backbone)
    return network.eval().to(device)


def _set_aside_embeddings(network: nn.Module, dtype: torch.dtype) -> dict[nn.Embedding, Tensor]:
    """Take out the weights of large vocabularies. Unconverted, they stay on disk but for the rows that are read."""
    weights = {}
    for table in network.modules():
        if isinstance(table, nn.Embedding) and table.num_embeddings >= _LARGE_VOCABULARY:
            weights[table], table.weight.data = table.weight.data, torch.empty(0)
            table.register_forward_hook(lambda _module, _inputs, rows: rows.to(dtype))
    return weights


def _unfuse_attention(backbone: Backbone) -> None:
    """Without AMX, PyTorch's fused attention is half as fast as two plain bfloat16 products."""
    module: Any
    for module in backbone.modules():
        if hasattr(module, "fused_attn"):  # timm
            module.fused_attn = False
        elif hasattr(module, "set_attn_implementation") and module.config.model_type in _PLAIN_ATTENTION:
            from transformers import AttentionInterface, AttentionMaskInterface
            from transformers.masking_utils import eager_mask

            AttentionInterface.register("trustnet", _attend)
            AttentionMaskInterface.register("trustnet", eager_mask)
            module.set_attn_implementation("trustnet")


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """As transformers' eager attention, less its passes over a float32 copy of the scores."""
    scores = (query * (options.get("scaling") or query.shape[-1] ** -0.5)) @ key.mT
    if mask is not None:
        scores += mask
    return (scores.softmax(-1) @ value).transpose(1, 2), None
