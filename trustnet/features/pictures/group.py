"""MAPM's two picture features. They are one group, so that a picture is decoded once for both."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import torch
from PIL import Image
from pydantic import Field, PrivateAttr

from trustnet.core.console import log
from trustnet.data.post_text import caption_wording
from trustnet.data.windows import Windows
from trustnet.encoding.runner import Runner
from trustnet.features.base import Feature, FeatureGroup, over_posts
from trustnet.features.pictures.consistency import Consistency, PairScorer
from trustnet.features.pictures.picture_encoder import PictureEncoder
from trustnet.features.table import FeatureTable
from trustnet.models.forgery.network import ForgeryDetector
from trustnet.models.forgery.probe import forgery_score
from trustnet.models.hardware import Precision
from trustnet.models.weights import Weights

FEATURES = [
    Feature("consistency", "fit between its texts and pictures", pl.col("consistency").mean()),
    Feature("forgery", "mean forgery score of its pictures", pl.col("forgery").mean()),
    Feature("forged_share", "share of pictures that look forged", pl.col("flagged").mean()),
]
_PAIRS_AT_ONCE = 8192


class PictureModels(NamedTuple):
    """The models that read pictures, on one device.

    Attributes:
        pictures: The encoder of pictures.
        pairs: The scorer of text against picture, if consistency is on.
    """

    pictures: PictureEncoder
    pairs: PairScorer | None


class ImageFeatures(FeatureGroup):
    """Text-picture consistency and forgery scores, averaged over an account's pictures.

    Attributes:
        consistency: The dual encoder's settings. Null turns consistency off.
        forgery: The forgery detector's checkpoint. Null turns it off.
        precision: The numeric precision of inference.
    """

    consistency: Consistency | None = Field(default_factory=Consistency)
    forgery: str | None = "forgery"
    precision: Precision = "auto"

    _readers: dict[str, PictureModels] = PrivateAttr(default_factory=dict)

    @cached_property
    def forgery_weights(self) -> Weights:
        """The forgery detector's weights."""
        return Weights.load(str(self.forgery), ForgeryDetector.name)

    @property
    def threshold(self) -> float:
        """The forgery score above which a picture counts as forged."""
        return float(self.forgery_weights.tensors["threshold"])

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if "images" not in windows.posts.columns or not (self.consistency or self.forgery):
            return FeatureTable(len(windows))
        # By name, so that a picture's uses fall into one piece. Without pictures, nothing is loaded.
        pairs = windows.picture_pairs().sort("image")
        pieces = list(pairs.iter_slices(_PAIRS_AT_ONCE)) or [pairs]
        scores = pl.concat(self.score_pairs(piece, windows.folder, device) for piece in pieces)
        _report_unread(scores, windows.folder)
        return over_posts(FEATURES, replace(windows, posts=scores))

    def score_pairs(self, pairs: pl.DataFrame, folder: Path | None, device: str = "auto") -> pl.DataFrame:
        """Add `readable`, and the scores of each model that is on, to pairs of a picture and a text.

        Args:
            pairs: Rows of `image` and `text`.
            folder: The folder at which picture paths start.
            device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
        """
        vectors = self.readers(device).pictures.encode(folder, pairs["image"].to_list()) if pairs.height else {}
        readable = next((vector.present for vector in vectors.values()), np.zeros(0, bool))
        pairs = pairs.with_columns(readable=readable)
        if self.forgery is not None:
            scores = np.full(pairs.height, np.nan)
            if readable.any():
                odds, subjects = (torch.from_numpy(vectors[role].values[readable]) for role in ("forgery", "subject"))
                scores[readable] = forgery_score(odds[:, 0], subjects, self.forgery_weights.tensors["probe"]).numpy()
            pairs = pairs.with_columns(forgery=pl.Series(scores).fill_nan(None))
            pairs = pairs.with_columns(flagged=pl.col("forgery") > self.threshold)
        if self.consistency is not None:
            texts = pairs.select(caption_wording(pl.col("text"))).to_series()
            rows, cosines = readable & texts.is_not_null().to_numpy(), np.full(pairs.height, np.nan)
            if rows.any() and (scorer := self.readers(device).pairs):
                cosines[rows] = scorer(texts.filter(rows).to_list(), vectors["consistency"].values[rows])
            pairs = pairs.with_columns(consistency=pl.Series(cosines).fill_nan(None))
        return pairs

    @torch.inference_mode()
    def forgery_mask(self, picture: Image.Image, device: str = "auto") -> Image.Image | None:
        """Return a small greyscale map of the chance that each part of `picture` was tampered with, run on `device`."""
        if self.forgery is None:
            return None
        runner = self.readers(device).pictures.runners["forgery"]
        network: Any = runner.network
        mask = network(network.framing.apply(picture)[None].to(runner.device)).mask[0, 0]
        return Image.fromarray((mask.sigmoid() * 255).byte().cpu().numpy())

    def readers(self, device: str = "auto") -> PictureModels:
        """Return the models on `device`, and build them on first use."""
        if device not in self._readers:
            runners, scorer = {}, None
            if self.forgery is not None:
                build = partial(ForgeryDetector.for_inference, self.forgery_weights)
                runners["forgery"] = Runner("forgery", self.forgery_weights.digest(), build, device, self.precision)
                subject = Consistency(encoder=self.forgery_weights.settings["subject"])
                runners["subject"] = subject.runner(device, self.precision)
            if self.consistency is not None:
                scorer = PairScorer(self.consistency, device, self.precision)
                runners["consistency"] = scorer.runner
            self._readers[device] = PictureModels(PictureEncoder(runners), scorer)
        return self._readers[device]

    def save(self, folder: Path) -> dict[str, Any]:
        if self.forgery is not None:
            self.forgery_weights.save(folder / ForgeryDetector.name)
        consistency = self.consistency and self.consistency.save(folder)
        return self.model_dump() | {"consistency": consistency, "forgery": self.forgery and ForgeryDetector.name}

    def load(self, folder: Path) -> None:
        if self.forgery is not None:
            self.forgery_weights = Weights.load(folder / ForgeryDetector.name, ForgeryDetector.name)
        if self.consistency is not None:
            self.consistency.load(folder)


def _report_unread(scores: pl.DataFrame, folder: Path | None) -> None:
    unread, total = scores.filter(~pl.col("readable"))["image"].unique().sort(), scores["image"].n_unique()
    if len(unread):
        cause = "absent, damaged, too large or outside the data folder" if folder else "in no folder that was given"
        log.warning(f"{len(unread):,} of {total:,} pictures count as missing ({cause}), such as {unread[0]!r:.100}.")
