"""Base classes of the networks and of their pretrained parts."""

from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from trustnet.models.adapters import merge_adapters
from trustnet.models.weights import Weights, stored_name


class Network(nn.Module):
    """A network that can be saved and rebuilt.

    Attributes:
        name: Its name in `network.json`.
        settings: The constructor arguments that rebuild it.
    """

    name: ClassVar[str]
    settings: dict[str, Any]

    def weights(self) -> Weights:
        """Return the trained tensors, which share memory with the network. Frozen ones are left out."""
        frozen = {name for name, tensor in self.named_parameters(remove_duplicate=False) if not tensor.requires_grad}
        pretrained = tuple(f"{name}." for name, module in self.named_modules() if isinstance(module, Backbone))
        frozen |= {name for name, _ in self.named_buffers() if name.startswith(pretrained)}
        tensors = {stored_name(name): tensor for name, tensor in self.state_dict().items() if name not in frozen}
        return Weights(self.name, self.settings, tensors)

    @classmethod
    def for_inference(cls, weights: Weights) -> Self:
        """Build the network in eval mode, with its adapters merged.

        Args:
            weights: Its settings and trained tensors.
        """
        network = cls(**weights.settings)
        weights.copy_into(network.weights())
        merge_adapters(network)
        return network.eval()


class Backbone(nn.Module):
    """The pretrained part of a network. It does nearly all the work, so only it runs in low precision."""

    @property
    def dtype(self) -> torch.dtype:
        return next(self.parameters()).dtype

    def calibrate(self, generator: torch.Generator) -> None:
        """Run one forward pass on random input for int8 calibration. A backbone without one is not quantised.

        Args:
            generator: The source of the random input.
        """


def cast_backbones(network: nn.Module, dtype: torch.dtype) -> list[Backbone]:
    """Convert the backbones of `network` to `dtype` in place, and return them."""
    return [module.to(dtype) for module in network.modules() if isinstance(module, Backbone)]


def signed_log(values: Tensor) -> Tensor:
    """Return sign(x) log(1 + abs(x)) for each of `values`."""
    return values.sign() * values.abs().log1p()
