"""The account network as a detector on its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from pydantic import Field, PositiveFloat, PositiveInt

from trustnet.core.errors import InputError
from trustnet.features.table import TIMELINE, FeatureTable
from trustnet.heads.fused.head import FusedHead
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.members import Members
from trustnet.heads.fused.perceptron import Perceptron

_ACCOUNTS_PER_STEP, _MAX_STEPS = 30, 3000
_QUOTED_CHARACTERS = 60


class NetworkHead(FusedHead):
    """Wide and deep (Cheng et al. 2016): perceptrons on top of the account network, beside linear models. No trees.

    Attributes:
        penalties: The strength of each perceptron's group lasso. The inner folds weigh the perceptrons.
        steps: The training steps of each. A set of many thousand labels gets more.
    """

    penalties: list[PositiveFloat] = Field([0.05, 0.3], min_length=1)
    steps: PositiveInt = 200

    def fit_general(self, sets: Sequence[tuple[FeatureTable, pl.Series]]) -> None:
        raise InputError("The network trains on one set. For several, use the method general, which includes it.")

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        if TIMELINE in table.sequences:
            table = replace(table, quotes=table.quotes | {TIMELINE: self._strongest_posts(table, towards_fake)})
        return super().explain(table, towards_fake)

    def _fit_members(self, table: FeatureTable, is_fake: np.ndarray, unfitted: list[LinearModel], seed: int) -> Members:
        steps = max(self.steps, min(len(table) // _ACCOUNTS_PER_STEP, _MAX_STEPS))
        perceptrons = [Perceptron.fit(table, is_fake, penalty, steps, seed) for penalty in self.penalties]
        return Members([None] * 3, None, [each.fit(table, is_fake) for each in unfitted], perceptrons)

    def _strongest_posts(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        """Quote each account's post that adds most to its side of the score. A timeline is the mean of post states."""
        gradients = np.zeros(table.vectors[TIMELINE].values.shape, np.float32)
        for weight, member in zip(self._fitted.weights, self._fitted.members.models, strict=False):
            if isinstance(member, Perceptron) and member.of_timeline.size:
                gradients += weight * member.timeline_gradients(table)
            elif isinstance(member, LinearModel) and member.name == TIMELINE:
                gradients[:, member.columns] += weight * member.scale * member.coefficients
        gradients *= np.where(towards_fake, 1, -1)[:, None]
        posts = table.sequences[TIMELINE].to_frame("post").with_row_index("account").explode("post").unnest("post")
        posts = posts.drop_nulls("text")
        support = np.einsum("pw,pw->p", posts["state"].to_numpy(), gradients[posts["account"]]) if len(posts) else []
        # A semicolon would read as the end of the reason.
        text = pl.col("text").top_k_by("support", 1).first().str.replace_all(r"[\s;]+", " ").str.strip_chars()
        best = posts.with_columns(support=pl.Series(support, dtype=pl.Float32)).group_by("account").agg(text)
        is_long = pl.col("text").str.len_chars() > _QUOTED_CHARACTERS
        excerpt = pl.when(is_long).then(pl.col("text").str.head(_QUOTED_CHARACTERS) + "…").otherwise("text")
        side = pl.Series(np.where(towards_fake[best["account"]], "fake", "genuine"), dtype=pl.String)
        quotes = best.select(pl.format("posts like those of {} accounts, most of all “{}”", side, excerpt))
        return pl.Series(dtype=pl.String).clear(len(table)).scatter(best["account"], quotes.to_series())
