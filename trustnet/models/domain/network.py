"""A pretrained encoder, optionally adapted, and a linear layer over its topics."""

from typing import Literal

from torch import Tensor, nn

from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.batches.ragged import Padded
from trustnet.models.adapters import add_adapters, top_layers
from trustnet.models.backbone import TextBackbone
from trustnet.models.network import Network

Tuning = Literal["frozen", "adapters", "top_layers"]


class DomainClassifier(Network):
    name = "domain"

    def __init__(self, encoder: str, topics: list[str], tuning: Tuning, layers: int, rank: int) -> None:
        super().__init__()
        source = Pretrained.pin(encoder)
        self.settings = {"encoder": str(source), "topics": topics, "tuning": tuning, "layers": layers, "rank": rank}
        self.backbone = TextBackbone(source)
        if tuning == "adapters":
            add_adapters(self.backbone, layers, rank)
        elif tuning == "top_layers":
            nn.ModuleList(top_layers(self.backbone, layers)).requires_grad_()
        self.head = nn.Linear(self.backbone.width, len(topics))

    def forward(self, tokens: Padded) -> Tensor:
        return self.head(self.backbone(tokens))
