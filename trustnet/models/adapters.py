"""Low-rank adapters (LoRA) from peft, on the top layers of a frozen pretrained model."""

from typing import Any

from torch import nn

from trustnet.core.errors import InputError


def layer_stacks(model: nn.Module) -> list[nn.ModuleList | nn.Sequential]:
    """Return the lists of transformer layers in `model`, which is of transformers, timm or open_clip."""
    return [
        module
        for name, module in model.named_modules()
        if isinstance(module, nn.ModuleList | nn.Sequential) and name.endswith(("layer", "layers", "blocks"))
    ]


def top_layers(model: nn.Module, count: int) -> nn.ModuleList:
    """Return the last layers of each transformer stack. A dual encoder has two stacks.

    Args:
        model: A model of transformers, timm or open_clip.
        count: Layers to take from each stack.
    """
    stacks = [list(stack) for stack in layer_stacks(model)]
    if not 1 <= count <= (depth := max(map(len, stacks), default=0)):
        raise InputError(f"layers is {count}, but the pretrained model has {depth} layers.")
    return nn.ModuleList(layer for stack in stacks for layer in stack[-count:])


def add_adapters(model: nn.Module, layers: int, rank: int) -> None:
    """Add an adapter to each linear layer of the top layers.

    Args:
        model: Changed in place.
        layers: How many of the top layers of each stack get adapters.
        rank: Rank of each adapter.
    """
    from peft import LoraConfig, inject_adapter_in_model

    top = set(top_layers(model, layers).modules())
    # Not the subclass inside nn.MultiheadAttention, which is never called.
    targets = [name for name, module in model.named_modules() if module in top and type(module) is nn.Linear]
    # Stored weights assume a scale, alpha / rank, of 1.
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=targets), model)


def merge_adapters(model: nn.Module) -> None:
    """Merge each adapter into its layer, where it costs nothing at inference.

    Args:
        model: Changed in place. It need not have adapters.
    """
    module: Any
    for name, module in list(model.named_modules()):
        if hasattr(module, "get_base_layer"):  # not isinstance, so that a network without adapters never imports peft
            module.merge()
            model.set_submodule(name, module.get_base_layer())
