"""Low-rank adapters (LoRA): a few trained numbers on top of a frozen pretrained model."""

import torch
from torch import Tensor, nn

from trustnet.core.errors import InputError


class LowRankAdapter(nn.Module):
    """A frozen linear layer plus a trained update of low rank, which starts at zero."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    @property
    def weight(self) -> Tensor:
        return self.base.weight + self.up.weight @ self.down.weight

    def forward(self, inputs: Tensor) -> Tensor:
        return self.base(inputs) + self.up(self.down(inputs))


def top_layers(model: nn.Module, count: int) -> list[nn.Module]:
    """The last `count` layers of each of the model's stacks. A dual encoder has two."""
    stacks = [
        list(module.children())
        for name, module in model.named_modules()
        if isinstance(module, nn.ModuleList | nn.Sequential) and name.endswith(("layer", "layers", "blocks"))
    ]
    if not 1 <= count <= (depth := max(map(len, stacks), default=0)):
        raise InputError(f"layers is {count}, but the pretrained model has {depth} layers.")
    return [layer for stack in stacks for layer in stack[-count:]]


def add_adapters(model: nn.Module, layers: int, rank: int) -> None:
    for layer in top_layers(model, layers):
        for name, module in list(layer.named_modules()):
            if type(module) is nn.Linear:  # not the subclass inside nn.MultiheadAttention, which is never called
                layer.set_submodule(name, LowRankAdapter(module, rank))


@torch.no_grad()
def merge_adapters(model: nn.Module) -> None:
    """Fold each adapter into its layer, where it costs nothing at inference."""
    for name, module in list(model.named_modules()):
        if isinstance(module, LowRankAdapter):
            module.base.weight = nn.Parameter(module.weight, requires_grad=False)
            model.set_submodule(name, module.base)
