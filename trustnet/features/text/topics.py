"""Topic features from the domain classifier."""

from abc import ABC
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt, PrivateAttr
from scipy.special import softmax

from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.post_text import is_chinese, topic_wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.encoding.runner import Runner
from trustnet.features.table import FeatureTable
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.features.text.topic_student import is_student, student_logits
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
    """MAPM's topic shares: the share of an account's Chinese posts that is classified as each topic.

    Attributes:
        min_probability: A post has no topic unless the likeliest has this probability. Shares can sum to less than 1.
    """

    min_probability: float = Field(0.5, ge=0, lt=1)

    @property
    def topics(self) -> list[str]:
        return self.weights.settings["topics"]

    def per_post(self, windows: Windows, device: str) -> pl.DataFrame:
        """Return the posts of `windows` with their `topic`, classified on `device`."""
        texts, topics = chinese_texts(windows), pl.Series("topic", [None] * windows.posts.height, pl.String)
        if not texts.is_empty():
            rows, chosen = self._votes(self.logits(texts["text"], device)).nonzero()
            topics.scatter(texts["post"].gather(rows), pl.Series(self.topics).gather(chosen))
        return windows.posts.with_columns(topics)

    def logits(self, texts: pl.Series, device: str = "auto") -> np.ndarray:
        """Return the logit of each topic for each of `texts`, of which there is at least one, computed on `device`."""
        if is_student(self.weights):
            return student_logits(self.weights, texts)
        return self.classifier(device).encode(texts.to_list())

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if "text" not in windows.posts.columns:
            return FeatureTable(len(windows))
        shares = np.full((len(windows), len(self.topics)), np.nan)
        if not (texts := chinese_texts(windows)).is_empty():
            accounts, firsts, counts = np.unique(texts[ACCOUNT].to_numpy(), return_index=True, return_counts=True)
            shares[accounts] = (
                np.add.reduceat(self._votes(self.logits(texts["text"], device)), firsts) / counts[:, None]
            )
        return FeatureTable(
            len(windows),
            {f"topic_{topic}": shares[:, index] for index, topic in enumerate(self.topics)},
            descriptions={f"topic_{topic}": f"share of posts on {topic.replace('_', ' ')}" for topic in self.topics},
        )

    def load(self, folder: Path) -> None:
        super().load(folder)
        if "min_probability" not in self.model_fields_set:  # the model was trained with a topic for every post
            self.min_probability = 0

    def _votes(self, logits: np.ndarray) -> np.ndarray:
        """A one-hot row for each post, or zeros where it has no topic."""
        has_topic = softmax(logits.astype(np.float32), 1).max(1, keepdims=True) >= self.min_probability
        return np.eye(len(self.topics), dtype=np.float32)[logits.argmax(1)] * has_topic


def chinese_texts(windows: Windows) -> pl.DataFrame:
    """Return `account`, `post` and the classifier's `text` for each Chinese post of `windows`."""
    text = pl.col("text") if "text" in windows.posts else pl.lit(None, pl.String)
    posts = windows.posts.with_columns(text=topic_wording(text)).with_row_index("post")
    return posts.select(ACCOUNT, "post", "text").filter(is_chinese(pl.col("text")))
