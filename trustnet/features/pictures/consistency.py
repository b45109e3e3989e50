"""How well each post's text fits its picture."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import model_validator

from trustnet.core.settings import Settings
from trustnet.data.batches.pretrained import Pretrained
from trustnet.encoding.captions import Captioner, LongPosts
from trustnet.encoding.runner import Runner
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.models.consistency.encoders import Tower, pin_encoder
from trustnet.models.consistency.network import DEFAULT_ENCODER, ConsistencyScorer, Library, load_tower
from trustnet.models.hardware import Precision
from trustnet.models.weights import Weights


class Consistency(Settings):
    """The settings of the dual encoder that scores a text against a picture.

    Attributes:
        encoder: The pretrained dual encoder.
        library: The library that loads it.
        checkpoint: Fine-tuned weights, which name their own encoder.
        long_posts: How a post that exceeds the encoder's length is shortened.
        summariser: The pretrained summariser, for `long_posts: summary`.
    """

    encoder: str = DEFAULT_ENCODER
    library: Library = "transformers"
    checkpoint: str | None = None
    long_posts: LongPosts = "windows"
    summariser: str | None = None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if (self.long_posts == "summary") != (self.summariser is not None):
            raise ValueError("`long_posts: summary` and a summariser go together")
        if self.checkpoint is not None and self.encoder != DEFAULT_ENCODER:
            raise ValueError("a checkpoint names its own encoder, so give only one of the two")
        return self

    @cached_property
    def weights(self) -> Weights:
        """The checkpoint's weights, or empty ones that name the pretrained encoder."""
        if self.checkpoint is not None:
            return Weights.load(self.checkpoint, ConsistencyScorer.name)
        settings = {"encoder": str(pin_encoder(self.encoder, self.library)), "library": self.library}
        return Weights(ConsistencyScorer.name, settings | {"layers": 0, "rank": 0}, {})

    @cached_property
    def pinned_summariser(self) -> Pretrained | None:
        """The summariser at a fixed revision, if there is one."""
        return None if self.summariser is None else Pretrained.pin(self.summariser)

    def runner(self, device: str, precision: Precision, tower: Tower) -> Runner:
        """Return a runner of one `tower` of the dual encoder, on `device` and at `precision`."""
        name = self.weights.settings["encoder"].rpartition("@")[0]
        build = partial(load_tower, ConsistencyScorer, self.weights, tower)
        return Runner(name, self.weights.digest(), build, device, precision)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the weights into `folder`, and return the settings that load them."""
        self.weights.save(folder / ConsistencyScorer.name)
        summariser = self.pinned_summariser and str(self.pinned_summariser)
        return {"checkpoint": ConsistencyScorer.name, "long_posts": self.long_posts, "summariser": summariser}

    def load(self, folder: Path) -> None:
        """Read the weights that `save` wrote into `folder`."""
        self.weights = Weights.load(folder / ConsistencyScorer.name, ConsistencyScorer.name)


class PairScorer:
    """A scorer of posts against the embeddings of their pictures.

    Args:
        settings: The dual encoder.
        runner: Its runner.
    """

    def __init__(self, settings: Consistency, runner: Runner) -> None:
        weights, library = settings.weights, settings.weights.settings["library"]
        source = pin_encoder(weights.settings["encoder"], library)
        self.captioner = Captioner(runner, source, library, settings.long_posts, settings.pinned_summariser)
        self.encoder = TextEncoder(runner, lambda: self.captioner.tokenizer)

    def __call__(self, posts: list[str], pictures: np.ndarray) -> np.ndarray:
        """Return the scaled cosine between the best caption of each of `posts` and its row of `pictures`."""
        captions = pl.DataFrame({"caption": self.captioner(posts)}).with_row_index("pair").explode("caption")
        pair = captions["pair"].to_numpy()
        cosines = np.einsum("ij,ij->i", self.encoder.encode(captions["caption"].to_list()), pictures[pair])
        return np.maximum.reduceat(cosines, np.searchsorted(pair, np.arange(len(posts))))
