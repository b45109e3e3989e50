"""A pretrained encoder, optionally adapted, and a linear layer over its topics."""

from typing import Literal

import torch
from torch import Tensor, nn

from trustnet.data.pretrained import Pretrained
from trustnet.data.ragged import Padded
from trustnet.errors import InputError
from trustnet.models.backbone import TextBackbone
from trustnet.models.weights import Weights

Tuning = Literal["frozen", "adapters", "top_layers"]


class LowRankAdapter(nn.Module):
    """A frozen linear layer plus a trained update of low rank (LoRA), which starts at zero."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, rank, bias=False)
        self.up = nn.Linear(rank, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.base(inputs) + self.up(self.down(inputs))

    @torch.no_grad()
    def merged(self) -> nn.Linear:
        self.base.weight += self.up.weight @ self.down.weight
        return self.base


class DomainClassifier(nn.Module):
    def __init__(self, encoder: str, topics: list[str], tuning: Tuning, layers: int, rank: int) -> None:
        super().__init__()
        source = Pretrained.pin(encoder)
        self.settings = {"encoder": str(source), "topics": topics, "tuning": tuning, "layers": layers, "rank": rank}
        self.backbone = TextBackbone(source)
        if tuning != "frozen":
            stack = self.backbone.transformer.get_submodule("encoder.layer")
            if not 1 <= layers <= len(stack):
                raise InputError(f"layers is {layers}, but {source.name} has {len(stack)} layers.")
            for layer in stack[-layers:]:
                layer.requires_grad_(tuning == "top_layers")
                for name, module in list(layer.named_modules()):
                    if tuning == "adapters" and isinstance(module, nn.Linear):
                        layer.set_submodule(name, LowRankAdapter(module, rank))
        self.head = nn.Linear(self.backbone.width, len(topics))

    def forward(self, tokens: Padded) -> Tensor:
        return self.head(self.backbone(tokens))

    def weights(self) -> Weights:
        """Only what training changed. The encoder's own weights stay on its hub."""
        trained = {name: tensor for name, tensor in self.named_parameters() if tensor.requires_grad}
        return Weights("domain", self.settings, trained)

    @classmethod
    def for_inference(cls, weights: Weights) -> "DomainClassifier":
        """With its adapters folded into the encoder, where they cost nothing."""
        network = cls(**weights.settings)
        weights.copy_into(network.weights())
        for name, module in list(network.named_modules()):
            if isinstance(module, LowRankAdapter):
                network.set_submodule(name, module.merged())
        return network.eval()
