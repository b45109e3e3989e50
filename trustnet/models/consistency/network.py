"""The consistency scorer: a dual encoder with optional LoRA adapters."""

from typing import Literal

from torch import Tensor
from torch.nn import functional

from trustnet.data.batches.ragged import Padded
from trustnet.models.adapters import add_adapters
from trustnet.models.consistency.encoders import LIBRARIES, DualEncoder, Tower, pin_encoder
from trustnet.models.network import Network
from trustnet.models.weights import Weights

Library = Literal["transformers", "open_clip"]
DEFAULT_ENCODER = "google/siglip2-base-patch16-224@75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"


class ConsistencyScorer(Network):
    """Embeds texts and pictures so that their dot product is the scaled cosine (MAPM's eq. 7).

    Args:
        encoder: A dual encoder's hub name or folder.
        library: The library that loads it.
        layers: How many of the top layers of each tower get adapters.
        rank: Rank of each adapter.
    """

    name = "consistency"

    def __init__(self, encoder: str, library: Library, layers: int = 0, rank: int = 0) -> None:
        super().__init__()
        self.source = pin_encoder(encoder, library)
        self.settings = {"encoder": str(self.source), "library": library, "layers": layers, "rank": rank}
        self.dual = LIBRARIES[library](self.source)
        self.framing = self.dual.framing
        if layers:
            add_adapters(self.dual, layers, rank)

    def forward(self, tokens: Padded) -> Tensor:
        return functional.normalize(self.dual.texts(tokens).float()) * self.dual.scale

    def pictures(self, pixels: Tensor) -> Tensor:
        """Return embeddings of unit length.

        Args:
            pixels: Bytes of shape `[pictures, 3, side, side]`.
        """
        return functional.normalize(self.dual.pictures(pixels).float())


def load_tower(kind: type[Network], weights: Weights, tower: Tower) -> Network:
    """Build a network of this `kind` from `weights` for inference, with only one `tower` of its dual encoder."""
    network = kind.for_inference(weights)
    for encoder in [module for module in network.modules() if isinstance(module, DualEncoder)]:
        encoder.keep_only(tower)
    return network
