"""Text embedding features."""

from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, PrivateAttr

from trustnet.data.batches.pretrained import Pretrained
from trustnet.data.windows import Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import FeatureTable
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.models.hardware import Precision

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


class SemanticFeatures(FeatureGroup):
    """The mean sentence embedding of an account's posts.

    Args:
        encoder: A text encoder's hub name or folder.
        max_tokens: The length at which posts are truncated.
        precision: The number format of the encoder.
    """

    gives_scalars = False
    traces_posts = True

    encoder: str = DEFAULT_ENCODER
    max_tokens: PositiveInt = 128
    precision: Precision = "auto"

    _encoders: dict[tuple[str, bool], TextEncoder] = PrivateAttr(default_factory=dict)

    @cached_property
    def source(self) -> Pretrained:
        return Pretrained.pin(self.encoder)

    def text_encoder(self, device: str, contextual: bool = True) -> TextEncoder:
        """Return the encoder, which is built once for each device.

        Args:
            device: `auto`, `cpu`, `cuda` or `cuda:N`.
            contextual: If not, it pools the tokens' embeddings, and runs no transformer layer.
        """
        if (key := (device, contextual)) not in self._encoders:
            self._encoders[key] = TextEncoder.mean_pooled(
                self.source, self.max_tokens, device, self.precision, contextual
            )
        return self._encoders[key]

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if (posts := windows.worded_posts()).is_empty():
            return FeatureTable(len(windows))
        embedding = self.text_encoder(device).mean_by_account(posts, len(windows))
        return FeatureTable(
            len(windows),
            vectors={"text_embedding": embedding},
            descriptions={"text_embedding": "subjects of its posts"},
        )

    def save(self, folder: Path) -> dict[str, Any]:
        return self.model_dump() | {"encoder": str(self.source)}
