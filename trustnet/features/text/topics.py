"""Topic features from the domain classifier."""

from abc import ABC
from functools import partial

import numpy as np
import polars as pl
from pydantic import PositiveInt, PrivateAttr

from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.post_text import is_chinese, topic_wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.encoding.runner import Runner
from trustnet.features.table import FeatureTable
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.features.trained import TrainedFeatures
from trustnet.models.domain.network import DomainClassifier
from trustnet.models.hardware import Precision


class TextClassifierFeatures(TrainedFeatures, ABC):
    """The base class of feature groups that run a `DomainClassifier`.

    Args:
        checkpoint: The name of shipped weights, or a folder that `trustnet fit` wrote.
        max_tokens: The length at which posts are truncated.
        precision: The number format of the encoder.
    """

    network = "domain"
    checkpoint: str = "domain"
    max_tokens: PositiveInt = 64
    precision: Precision = "auto"

    _encoders: dict[str, TextEncoder] = PrivateAttr(default_factory=dict)

    def classifier(self, device: str = "auto") -> TextEncoder:
        """Return an encoder whose vectors are the class logits.

        Args:
            device: `auto`, `cpu`, `cuda` or `cuda:N`.
        """
        if device not in self._encoders:
            source = Pretrained.pin(self.weights.settings["encoder"])
            build = partial(DomainClassifier.for_inference, self.weights)
            runner = Runner(source.name, self.weights.digest(), build, device, self.precision)
            self._encoders[device] = TextEncoder(runner, partial(Tokenizer, source, self.max_tokens), self.max_tokens)
        return self._encoders[device]


class TopicFeatures(TextClassifierFeatures):
    """MAPM's topic shares: the share of an account's Chinese posts that is classified as each topic."""

    @property
    def topics(self) -> list[str]:
        return self.weights.settings["topics"]

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if "text" not in windows.posts.columns:
            return FeatureTable(len(windows))
        posts = windows.posts.select(ACCOUNT, topic_wording(pl.col("text"))).filter(is_chinese(pl.col("text")))
        votes = np.eye(len(self.topics), dtype=np.float32)
        shares = np.full((len(windows), len(self.topics)), np.nan)
        if not posts.is_empty():
            means = self.classifier(device).mean_by_account(posts, len(windows), lambda logits: votes[logits.argmax(1)])
            shares[means.present] = means.values[means.present]
        return FeatureTable(
            len(windows),
            {f"topic_{topic}": shares[:, index] for index, topic in enumerate(self.topics)},
            descriptions={f"topic_{topic}": f"share of posts on {topic.replace('_', ' ')}" for topic in self.topics},
        )
