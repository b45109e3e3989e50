"""What the networks have in common."""

from typing import Any, ClassVar, Self

import torch
from torch import nn

from trustnet.models.adapters import merge_adapters
from trustnet.models.weights import Weights


class Network(nn.Module):
    """`settings` are the arguments that build it again."""

    name: ClassVar[str]
    settings: dict[str, Any]

    def weights(self) -> Weights:
        """All but the frozen parameters, which stay on their hub."""
        frozen = {name for name, tensor in self.named_parameters(remove_duplicate=False) if not tensor.requires_grad}
        pretrained = tuple(f"{name}." for name, module in self.named_modules() if isinstance(module, Backbone))
        frozen |= {name for name, _ in self.named_buffers() if name.startswith(pretrained)}
        tensors = {name: tensor for name, tensor in self.state_dict().items() if name not in frozen}
        return Weights(self.name, self.settings, tensors)

    @classmethod
    def for_inference(cls, weights: Weights) -> Self:
        network = cls(**weights.settings)
        weights.copy_into(network.weights())
        merge_adapters(network)
        return network.eval()


class Backbone(nn.Module):
    """The pretrained part of a network. It is nearly all of the work, so it alone runs in half precision."""

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    def rehearse(self, generator: torch.Generator) -> None:
        """Run once on made-up input, which shows how loud each channel is. Without this it gets no int8 layers."""
