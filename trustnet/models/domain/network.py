"""The domain classifier."""

from typing import Literal

from torch import Tensor, nn

from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.batches.ragged import Padded
from trustnet.models.adapters import add_adapters, top_layers
from trustnet.models.backbone import TextBackbone
from trustnet.models.network import Network

Tuning = Literal["frozen", "adapters", "top_layers"]


class DomainClassifier(Network):
    """A pretrained text encoder with a linear classification head.

    Args:
        encoder: The encoder's hub name or folder.
        topics: Names of the classes.
        tuning: What trains beside the head.
        layers: How many of the top layers get adapters, or are trained.
        rank: Rank of each adapter.
    """

    name = "domain"

    def __init__(self, encoder: str, topics: list[str], tuning: Tuning, layers: int, rank: int) -> None:
        super().__init__()
        source = Pretrained.pin(encoder)
        self.settings = {"encoder": str(source), "topics": topics, "tuning": tuning, "layers": layers, "rank": rank}
        self.backbone = TextBackbone(source)
        if tuning == "adapters":
            add_adapters(self.backbone, layers, rank)
        elif tuning == "top_layers":
            top_layers(self.backbone, layers).requires_grad_()
        self.head = nn.Linear(self.backbone.width, len(topics))

    def forward(self, tokens: Padded) -> Tensor:
        return self.head(self.backbone(tokens))
