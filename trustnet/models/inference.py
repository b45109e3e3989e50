"""A network on its device, with its pretrained part made as fast as that device allows."""

import torch
from torch import Tensor, nn

from trustnet.models.hardware import cpu_has_bfloat16
from trustnet.models.network import Backbone


class PackedLinear(nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, and not again on every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        # The two operators that torch.compile emits for a frozen model, without its minutes of compiling.
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 1024)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs.to(self.weight.dtype), self._packed, self.bias, "none", [], "")


def place(network: nn.Module, device: torch.device, dtype: torch.dtype) -> nn.Module:
    """After this, no gradient flows through the network's backbones."""
    for backbone in [module for module in network.modules() if isinstance(module, Backbone)]:
        backbone.to(dtype)
        if device.type == "cpu" and dtype == torch.bfloat16 and cpu_has_bfloat16():
            _tune_for_cpu(backbone)
    return network.eval().to(device)


def _tune_for_cpu(backbone: Backbone) -> None:
    # Without AMX, PyTorch's fused attention is half as fast as two plain bfloat16 products.
    unfused = not torch.cpu.get_capabilities().get("amx_bf16")
    for name, module in list(backbone.named_modules()):
        if type(module) is nn.Linear:
            backbone.set_submodule(name, PackedLinear(module))
        elif unfused and hasattr(module, "set_attn_implementation"):  # transformers
            module.set_attn_implementation("eager")
        elif unfused and hasattr(module, "fused_attn"):  # timm
            module.fused_attn = False
