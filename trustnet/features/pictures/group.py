"""MAPM's two picture features. They are one group, so that a picture is decoded and encoded once for both."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl
from PIL import Image
from pydantic import Field, PositiveInt, PrivateAttr

from trustnet.core.console import log
from trustnet.data.accounts import Accounts
from trustnet.data.io.picture_files import report_unread
from trustnet.data.post_text import caption_wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import Feature, FeatureGroup, over_posts
from trustnet.features.pictures.consistency import Consistency
from trustnet.features.pictures.picture_models import PictureModels, PictureOutputs
from trustnet.features.table import FeatureTable
from trustnet.models.forgery.network import ForgeryDetector
from trustnet.models.hardware import Precision, pick_device, pick_dtype
from trustnet.models.weights import Weights

FEATURES = [
    Feature("consistency", "fit between its texts and pictures", pl.col("consistency").mean()),
    Feature("forgery", "mean forgery score of its pictures", pl.col("forgery").mean()),
    Feature("forged_share", "share of pictures that look forged", pl.col("flagged").mean()),
]
_PAIRS_AT_ONCE = 8192
_PAIRS_A_CORE_MINUTE = 120  # a picture and its post's text through the default models, with AVX2


class ImageFeatures(FeatureGroup):
    """Text-picture consistency and forgery scores, averaged over an account's pictures.

    Attributes:
        consistency: The dual encoder's settings. Null turns consistency off.
        forgery: The forgery detector's checkpoint. Null turns it off.
        max_pictures: How many of an account's latest pictures are scored. Null scores all in its window.
        precision: The numeric precision of inference.
        quantise: Whether `precision` may choose int8.
    """

    consistency: Consistency | None = Field(default_factory=Consistency)
    forgery: str | None = "forgery"
    max_pictures: PositiveInt | None = 20
    precision: Precision = "auto"
    quantise: bool = True

    _readers: dict[str, PictureModels] = PrivateAttr(default_factory=dict)

    @cached_property
    def forgery_weights(self) -> Weights:
        """The forgery detector's weights."""
        return Weights.load(str(self.forgery), ForgeryDetector.name)

    @property
    def threshold(self) -> float:
        """The forgery score above which a picture counts as forged."""
        return float(self.forgery_weights.tensors["threshold"])

    def announce(self, accounts: Accounts, shards: Iterable[Windows], device: str) -> None:
        if not self._reads(accounts.posts) or accounts.folder is None:
            return
        if count := sum(self._pairs(windows)["image"].n_unique() for windows in shards):
            budget = f", at most {self.max_pictures:,} of each account" if self.max_pictures else ""
            minutes = max(1, round(count / _PAIRS_A_CORE_MINUTE))
            duration = f"{minutes} min" if minutes < 120 else f"{minutes / 60:,.0f} h"
            cost = f" Unless they are cached, that takes about {duration} of one CPU core."
            log.info(f"Pictures to score: {count:,}{budget}.{cost if pick_device(device).type == 'cpu' else ''}")

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if not self._reads(windows.posts):
            return FeatureTable(len(windows))
        return over_posts(FEATURES, replace(windows, posts=self._scores(windows, device)))

    def per_post(self, windows: Windows, device: str) -> pl.DataFrame:
        """Return the posts of `windows` with their pictures' mean `consistency` and `forgery`, run on `device`."""
        posts = windows.posts.with_columns(consistency=pl.lit(None, pl.Float64), forgery=pl.lit(None, pl.Float64))
        if not self._reads(posts):
            return posts
        means = self._scores(windows, device).group_by("post").agg(pl.col("^(consistency|forgery)$").mean())
        return posts.with_row_index("post").update(means, "post").drop("post")

    def score_pairs(self, pairs: pl.DataFrame, folder: Path | None, device: str = "auto") -> pl.DataFrame:
        """Add `readable`, and the scores of each model that is on, to pairs of a picture and a text.

        Args:
            pairs: Rows of `image` and `text`.
            folder: The folder at which picture paths start.
            device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
        """
        nothing = PictureOutputs(np.zeros(0, bool), np.zeros(0), None)  # without pictures, no model is loaded
        outputs = self.readers(device).read(folder, pairs["image"].to_list()) if pairs.height else nothing
        pairs = pairs.with_columns(readable=outputs.readable)
        if self.forgery is not None:
            pairs = pairs.with_columns(forgery=pl.Series(outputs.forgery).fill_nan(None))
            pairs = pairs.with_columns(flagged=pl.col("forgery") > self.threshold)
        if self.consistency is not None:
            texts = pairs.select(caption_wording(pl.col("text"))).to_series()
            rows, cosines = outputs.readable & texts.is_not_null().to_numpy(), np.full(pairs.height, np.nan)
            if rows.any() and outputs.embeddings is not None and (scorer := self.readers(device).pairs):
                cosines[rows] = scorer(texts.filter(rows).to_list(), outputs.embeddings[rows])
            pairs = pairs.with_columns(consistency=pl.Series(cosines).fill_nan(None))
        return pairs

    def forgery_mask(self, picture: Image.Image, device: str = "auto") -> Image.Image:
        """Return a small greyscale map of the chance that each part of `picture` was tampered with, run on `device`."""
        return Image.fromarray((self.readers(device).mask(picture) * 255).astype(np.uint8))

    def readers(self, device: str = "auto") -> PictureModels:
        """Return the models on `device`."""
        if device not in self._readers:
            floating = cast(Precision, str(pick_dtype(pick_device(device), self.precision)).removeprefix("torch."))
            precision = self.precision if self.quantise else floating
            forgery = None if self.forgery is None else self.forgery_weights
            self._readers[device] = PictureModels(forgery, self.consistency, device, precision)
        return self._readers[device]

    def save(self, folder: Path) -> dict[str, Any]:
        if self.forgery is not None:
            self.forgery_weights.save(folder / ForgeryDetector.name)
        consistency = self.consistency and self.consistency.save(folder)
        return self.model_dump() | {"consistency": consistency, "forgery": self.forgery and ForgeryDetector.name}

    def load(self, folder: Path) -> None:
        if "quantise" not in self.model_fields_set:  # the model was trained on all pictures, in floating point
            self.max_pictures, self.quantise = None, False
        if self.forgery is not None:
            self.forgery_weights = Weights.load(folder / ForgeryDetector.name, ForgeryDetector.name)
        if self.consistency is not None:
            self.consistency.load(folder)

    def _reads(self, posts: pl.DataFrame) -> bool:
        return "images" in posts and bool(self.consistency or self.forgery)

    def _pairs(self, windows: Windows) -> pl.DataFrame:
        pairs = windows.picture_pairs()
        return pairs.group_by(ACCOUNT, maintain_order=True).tail(self.max_pictures) if self.max_pictures else pairs

    def _scores(self, windows: Windows, device: str) -> pl.DataFrame:
        pairs = self._pairs(windows).sort("image")  # so that a picture's uses fall into one piece
        pieces = list(pairs.iter_slices(_PAIRS_AT_ONCE)) or [pairs]
        scores = pl.concat(self.score_pairs(piece, windows.folder, device) for piece in pieces)
        report_unread(scores["image"], scores.filter("readable")["image"], windows.folder)
        return scores
