"""A network on its device, with its pretrained part made as fast as that device allows."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.encoding.int8 import quantise_linear_layers
from trustnet.models.hardware import cpu_has_bfloat16
from trustnet.models.network import Backbone

# Blocks that apply an activation straight to a linear layer's output: the names of the two.
_FEED_FORWARD = {
    "BertIntermediate": ("dense", "intermediate_act_fn"),
    "XLMRobertaIntermediate": ("dense", "intermediate_act_fn"),
    "SiglipMLP": ("fc1", "activation_fn"),
    "Mlp": ("fc1", "act"),
}
# Model types of transformers whose attention is no more than `_attend`.
_PLAIN_ATTENTION = ("bert", "xlm-roberta", "siglip", "chinese_clip")
_NARROWEST_INT8 = 768  # in narrower layers, rounding the inputs costs more than int8 gains over bfloat16


class PackedLinear(nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, and not again on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.then: tuple[str, list[float], str] = ("none", [], "")
        # The two operators that torch.compile emits for a frozen model, without its minutes of compiling.
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 1024)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs.to(self.weight.dtype), self._packed, self.bias, *self.then)


def place(network: nn.Module, device: torch.device, dtype: torch.dtype, int8: bool = False) -> nn.Module:
    """After this, no gradient flows through the network's backbones."""
    for backbone in [module for module in network.modules() if isinstance(module, Backbone)]:
        backbone.to(dtype)
        has_bfloat16 = device.type == "cpu" and dtype == torch.bfloat16 and cpu_has_bfloat16()
        if int8:
            quantise_linear_layers(backbone, _NARROWEST_INT8 if has_bfloat16 else 0)
        if has_bfloat16:
            _pack_linear_layers(backbone)
            if not torch.cpu.get_capabilities().get("amx_bf16"):
                _unfuse_attention(backbone)
    return network.eval().to(device)


def _pack_linear_layers(backbone: Backbone) -> None:
    for name, module in list(backbone.named_modules()):
        if type(module) is nn.Linear:
            backbone.set_submodule(name, PackedLinear(module))
    probe = torch.linspace(-4, 4, 33)
    for block in list(backbone.modules()):
        linear, activation = _FEED_FORWARD.get(type(block).__name__, ("", ""))
        if isinstance(packed := getattr(block, linear, None), PackedLinear):
            for form in ("none", "tanh"):
                if getattr(block, activation)(probe).allclose(functional.gelu(probe, approximate=form), atol=1e-6):
                    packed.then = ("gelu", [], form)
                    setattr(block, activation, nn.Identity())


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
