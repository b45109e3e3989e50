"""The rows of `predictions.csv`."""

import polars as pl

from trustnet.heads.base import Prediction
from trustnet.pipeline.verdicts import Verdicts


def prediction_rows(users: pl.DataFrame, prediction: Prediction, thresholds: Verdicts) -> pl.DataFrame:
    """Return the id and label of each of `users`, with its `prediction` and its verdict by `thresholds`."""
    verdict = pl.Series(thresholds.of(prediction))
    return users.select("user_id", "label", fake_probability=prediction.fake_probability, verdict=verdict)
